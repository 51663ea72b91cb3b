// Preloaded into a process, to put its clock out by CLOCK_SKEW milliseconds.
const skew = Number(process.env.CLOCK_SKEW);
const TrueDate = Date;

globalThis.Date = class extends TrueDate {
  constructor(...given) {
    super(...(given.length > 0 ? given : [TrueDate.now() + skew]));
  }

  static now() {
    return TrueDate.now() + skew;
  }
};
