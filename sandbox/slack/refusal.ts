import type { Problem } from './blocks/check.ts';

/** Slack's "no": one of its error codes, and the other fields of the answer. */
export class Refusal extends Error {
  readonly code: string;
  readonly fields: object;

  constructor(code: string, fields: object = {}) {
    super(code);
    this.code = code;
    this.fields = fields;
  }
}

/** A refusal that only a fault in the bot can earn. It is also noted as a violation. */
export class Violation extends Refusal {
  constructor(code: string, details: readonly string[] = []) {
    super(
      code,
      details.length > 0 ? { response_metadata: { messages: details.map((line) => `[ERROR] ${line}`) } } : {},
    );
    this.message = [code, ...details].join('; ');
  }
}

export function refuseProblems(problems: readonly Problem[]): void {
  const details = problems.map(({ detail }) => detail);
  if (problems[0]) throw new Violation(problems[0].code, details);
}
