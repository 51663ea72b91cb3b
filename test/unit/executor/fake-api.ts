import { Readable } from 'node:stream';
import type { ApiRequest, ApiResponse } from '../../../src/cluster/live/client.ts';
import { type ApiObject, NOW } from '../../support/objects.ts';
import type { FakeClock } from './fake-clock.ts';

export type Forward = () => ApiResponse;
export type Intercept = (request: ApiRequest, forward: Forward) => ApiResponse | Promise<ApiResponse>;

const PATH = /^\/(?:api|apis\/[^/]+)\/[^/]+(?:\/namespaces\/([^/]+))?\/([^/]+)(?:\/([^/]+))?(\/eviction)?$/;

export function status(code: number, message: string, details?: object): ApiResponse {
  return { status: code, headers: {}, body: { kind: 'Status', message, details } };
}

/** An API server in memory, with no controllers and no preconditions. The integration tests use a real one. */
export class FakeApi {
  readonly name = 'prod';
  readonly server = 'https://api.example';
  readonly origin = 'the test';
  objects: ApiObject[];
  /** Each write that changed an object, as `METHOD name`. */
  readonly writes: string[] = [];
  /** Every request, in order. */
  readonly requests: ApiRequest[] = [];
  intercept: Intercept = (_, forward) => forward();
  readonly #clock: FakeClock;

  constructor(clock: FakeClock, objects: ApiObject[]) {
    this.#clock = clock;
    this.objects = JSON.parse(JSON.stringify(objects));
  }

  now() {
    return NOW + this.#clock.now();
  }

  async send(request: ApiRequest, reader?: (body: Readable) => Promise<unknown>) {
    this.requests.push(request);
    this.#clock.noteActivity();
    const response = await this.intercept(request, () => structuredClone(this.#answer(request)));
    if (!reader || response.status !== 200) return response;
    return { ...response, body: await reader(Readable.from(Buffer.from(JSON.stringify(response.body)))) };
  }

  put(object: ApiObject) {
    this.remove(object.kind, object.metadata.name);
    this.objects.push(JSON.parse(JSON.stringify(object)));
  }

  remove(kind: string, name: string) {
    this.objects = this.objects.filter((each) => each.kind !== kind || each.metadata.name !== name);
  }

  #answer({ method, path, body }: ApiRequest): ApiResponse {
    const { pathname, searchParams } = new URL(path, this.server);
    const [, namespace, plural, name] = PATH.exec(pathname)!;
    const ok = (body: unknown) => ({ status: method === 'POST' ? 201 : 200, headers: {}, body });
    const all = this.objects.filter(
      ({ kind, metadata }) => `${kind.toLowerCase()}s` === plural && (!namespace || metadata.namespace === namespace),
    );
    if (!name) {
      const node = searchParams.get('fieldSelector')?.split('=')[1];
      return ok({ metadata: {}, items: all.filter(({ spec }) => !node || spec.nodeName === node) });
    }
    const object = all.find(({ metadata }) => metadata.name === name);
    if (!object) return status(404, `${plural} "${name}" not found`, { name });
    if (method === 'GET' || `${path}${JSON.stringify(body)}`.includes('dryRun')) return ok(object);
    this.writes.push(`${method} ${name}`);
    if (method === 'PATCH') for (const operation of body as ApiObject[]) apply(object, operation);
    else this.remove(object.kind, name);
    return ok(object);
  }
}

function apply(object: ApiObject, { op, path, value }: ApiObject) {
  if (op === 'test') return;
  const keys = path.split('/').slice(1);
  const last = keys.pop();
  const parent = keys.reduce((inner, key) => inner[key], object);
  if (op !== 'remove') parent[last === '-' ? parent.length : last] = value;
  else if (Array.isArray(parent)) parent.splice(last, 1);
  else delete parent[last];
}
