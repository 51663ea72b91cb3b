import { formatSize, LIMITS } from './limits.ts';

/** A fault in a file's content. Its message continues a sentence that starts with the file's name. */
export class Damaged extends Error {}

/** A file that is whole, but is not API objects. */
export class NotObjects extends Damaged {}

export const HOW_TO_SAVE = 'Save objects with `kubectl get -A -o json` or `-o yaml`.';

export function cutOff(sign: string): Damaged {
  return new Damaged(`is cut off: ${sign}. Save or copy it again, whole.`);
}

export function tooLarge(line: number, what = 'an object'): Damaged {
  return new Damaged(`has ${what} at line ${line} that is larger than the limit of ${formatSize(LIMITS.object)}.`);
}
