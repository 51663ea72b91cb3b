/** Annotations in which deployment tools keep a copy of the whole object, plain or compressed. */
const COPY = /last-applied|kapp\.k14s\.io\/original|\.cattle\.io\/applied|"env"\s*:/;

/** A copy of an API object that is fit for the audit log: no environment values, and no managed fields. */
export function redact(object: unknown): unknown {
  return JSON.parse(JSON.stringify(object), (key, value: unknown) => {
    if (key === 'managedFields') return undefined;
    if (key === 'env' && Array.isArray(value)) return value.map(({ name, valueFrom }) => ({ name, valueFrom }));
    if (key !== 'annotations' || !value) return value;
    const annotations = Object.entries(value as Record<string, string>);
    return Object.fromEntries(annotations.map(([name, text]) => [name, COPY.test(name + text) ? '(left out)' : text]));
  });
}
