import { CORE_SCHEMA, load, Type, YAMLException } from 'js-yaml';
import { Damaged } from './faults.ts';

const merge = new Type('tag:yaml.org,2002:merge', { kind: 'scalar', resolve: (text) => text === '<<' });
// The core schema leaves times as the strings that they are in JSON.
const schema = CORE_SCHEMA.extend({ implicit: [merge] });

/** `lineOf` turns a line of `text`, from 0, into a line of the file. */
export function parseYaml(text: string, lineOf: (line: number) => number, format = 'YAML'): unknown {
  try {
    // Text that was copied from a web page is often indented with no-break spaces.
    return load(text.replaceAll('\u00a0', ' '), { schema, json: true });
  } catch (error) {
    // The parser's own message quotes the text around the fault, which may be a Secret.
    const [reason, line] =
      error instanceof YAMLException ? [error.reason, error.mark?.line ?? 0] : ['nested too deep', 0];
    throw new Damaged(`is cut off or not valid ${format} at line ${lineOf(line)}: ${reason}.`);
  }
}

/** YAML's flow style takes what JSON does not: trailing commas, and the bare keys of `kubectl get -o kyaml`. */
export function parseJson(text: string, firstLine: number): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return parseYaml(text, (line) => firstLine + line, 'JSON');
  }
}
