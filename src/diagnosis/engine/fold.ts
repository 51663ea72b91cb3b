import { distinct, gather, groupBy, NONE, where } from '../../lib/order.ts';
import type { Pausable } from '../../lib/pausable.ts';
import { compareRefs, formatRef, type Ref } from '../../model/ref.ts';
import { compareFindings, type Finding, hasType, weightOf } from './classify.ts';
import { vertexOf } from './graph.ts';
import type { Scanner, Several, Sharing } from './scanner.ts';
import type { Scan, Vertex } from './vertex.ts';

/** A vertex that is in trouble, or on the way to some. */
export interface Waiter extends Pick<Vertex, 'ref' | 'state' | 'edges'> {
  /** Its own findings, in order of precedence. */
  readonly own: readonly Finding[];
  /** The deepest findings that explain it. */
  roots: readonly Finding[];
  inCircle: boolean;
  /** Where it stood on the stack of unsettled objects. */
  readonly place: number;
}

/** Those of the type that wins, among findings that are in order of precedence. */
function winners(rivals: readonly Finding[]): readonly Finding[] {
  const first = rivals.find(({ minor }) => !minor) ?? rivals[0];
  return where(rivals, ({ scanner }) => scanner === first?.scanner);
}

/** A circle has no deepest member, so one cause among its findings stands for all. */
function rootsOfCircle(findings: readonly Finding[]): Finding[] {
  const breakers = findings.filter(({ scanner }) => scanner.breaksCircles);
  const won = winners(breakers.length > 0 ? breakers : findings);
  return won.filter(({ cause }) => compareRefs(cause, won[0]?.cause ?? cause) === 0);
}

function heaviest(findings: readonly Finding[]): number {
  return findings.reduce((weight, each) => Math.max(weight, weightOf(each)), 0);
}

/** Gives the objects of one strongly connected component their roots. All that they wait on outside it has its own. */
function settle(members: readonly Visit[]): void {
  const reached = gather(members, (member) => gather(member.reached, ({ roots }) => roots));
  const deeper = reached.length > 1 ? distinct(reached) : reached;
  const findings = gather(members, ({ waiter }) => waiter.own);
  const own = members.length > 1 ? findings.toSorted(compareFindings) : findings;
  const most = Math.max(heaviest(deeper), heaviest(own));
  const counts = (finding: Finding): boolean => weightOf(finding) === most;
  const inherited = where(deeper, counts);
  const inCircle = members.length > 1 && inherited.length === 0;
  const roots = inherited.length > 0 ? inherited : (inCircle ? rootsOfCircle : winners)(where(own, counts));
  for (const { waiter } of members) {
    waiter.roots = roots;
    waiter.inCircle = inCircle;
  }
}

interface Visit {
  readonly waiter: Waiter;
  /** The far end of each edge that has been followed. */
  readonly reached: Waiter[];
  /** The lowest place that it leads back to. */
  lowest: number;
}

/**
 * Follows each vertex down to the deepest findings, and keeps those that reach one. This is Tarjan's algorithm, with a
 * stack of its own so that no chain is too long.
 */
export function* follow(
  scan: Scan,
  graph: readonly Vertex[],
  classify: (vertex: Vertex) => readonly Finding[],
): Pausable<Waiter[]> {
  const waiters = new Map<Vertex, Waiter>();
  const unsettled: Visit[] = [];
  const enter = (vertex: Vertex): Visit => {
    const { ref, state, edges } = vertex;
    const place = unsettled.length;
    const waiter = { ref, state, edges, own: classify(vertex), roots: NONE, inCircle: false, place };
    const visit = { waiter, reached: [], lowest: place };
    unsettled.push(visit);
    waiters.set(vertex, waiter);
    return visit;
  };
  const leave = ({ lowest, waiter: { place } }: Visit, parent: Visit | undefined): void =>
    lowest === place ? settle(unsettled.splice(place)) : lower(parent, lowest);
  for (const start of graph) {
    const path = waiters.has(start) ? [] : [enter(start)];
    for (let visit = path.at(-1); visit; visit = path.at(-1)) {
      const next = visit.waiter.edges[visit.reached.length];
      if (!next) {
        path.pop();
        leave(visit, path.at(-1));
        continue;
      }
      const vertex = vertexOf(scan, next.on);
      const known = waiters.get(vertex);
      if (!known) {
        const target = enter(vertex);
        visit.reached.push(target.waiter);
        path.push(target);
        continue;
      }
      visit.reached.push(known);
      if (unsettled[known.place]?.waiter === known) lower(visit, known.place);
    }
    yield;
  }
  return [...waiters.values()].filter(({ roots }) => roots.length > 0);
}

function lower(visit: Visit | undefined, place: number): void {
  if (visit) visit.lowest = Math.min(visit.lowest, place);
}

/** One cause, and all that it explains. It is an incident once any of that is due. */
export interface Problem {
  readonly scanner: Scanner;
  readonly cause: Ref;
  /** Oldest first. */
  readonly roots: Several<Finding>;
  readonly absorbed: readonly Finding[];
  /** The subjects of its roots, and everything that waits on them. */
  readonly waiters: readonly Waiter[];
}

/** One Node makes one incident. Gives, for each root that loses to another type there, the root that wins. */
function oneRootPerNode(roots: readonly Finding[], holdUpOthers: ReadonlySet<Finding>): Map<Finding, Finding> {
  const nodeOf = ({ subject, cause }: Finding): string =>
    subject.kind === 'Node' ? subject.name : cause.kind === 'Node' ? cause.name : '';
  const lostTo = new Map<Finding, Finding>();
  for (const rivals of groupBy(roots.filter(nodeOf), nodeOf).values()) {
    // A minor root cannot win over another, but what it absorbed could open a second incident.
    const standing = [...rivals.filter(({ minor }) => !minor), ...rivals.filter((rival) => holdUpOthers.has(rival))];
    const [winner] = standing;
    const losers = new Set(standing.map(({ scanner }) => scanner).filter((scanner) => scanner !== winner?.scanner));
    for (const rival of rivals) if (winner && losers.has(rival.scanner)) lostTo.set(rival, winner);
  }
  return lostTo;
}

/** Gives each root, or a copy of it with the cause that it shares with others of its type. */
function withSharedCauses(scan: Scan, roots: readonly Finding[]): Map<Finding, Finding> {
  const shared = new Map(roots.map((root) => [root, root]));
  const now = (root: Finding): Finding => shared.get(root) ?? root;
  const share = (sharing: Sharing, ofType: readonly Finding[]): void => {
    for (const [key, members] of groupBy(ofType, (root) => sharing.key(now(root), scan))) {
      const group = members.map(now) as [Finding, ...Finding[]];
      if (!key || new Set(group.map(({ cause }) => formatRef(cause))).size < sharing.fewest) continue;
      const cause = sharing.cause ? sharing.cause(group, scan) : group[0].cause;
      if (!cause) continue;
      for (const root of members) shared.set(root, cause === root.cause ? root : { ...root, cause });
    }
  };
  for (const [{ shares = [] }, ofType] of groupBy(roots, ({ scanner }) => scanner))
    for (const sharing of shares) share(sharing, ofType);
  return shared;
}

/** Groups the roots by type and cause. The answer does not depend on the order of the waiters. */
export function* fold(scan: Scan, waiters: readonly Waiter[]): Pausable<Problem[]> {
  const deepest = distinct(gather(waiters, ({ roots }) => roots)).sort(compareFindings);
  const heldUp = waiters.filter(({ own }) => own.some((each) => hasType(each) && !each.minor));
  const lostTo = oneRootPerNode(deepest, new Set(gather(heldUp, ({ roots }) => roots)));
  yield;
  const kept = withSharedCauses(
    scan,
    deepest.filter((root) => !lostTo.has(root)),
  );
  yield;
  const problems = new Map(
    [...groupBy([...kept.values()].sort(compareFindings), keyOf)].map(([key, roots]) => {
      const [{ scanner, cause }] = roots;
      return [key, { scanner, cause, roots, absorbed: [] as Finding[], waiters: [] as Waiter[] }];
    }),
  );
  const homes = new Map([...kept].map(([root, shared]) => [root, problems.get(keyOf(shared))]));
  for (const waiter of waiters) {
    // A root whose cause is shared counts as absorbed too, so that its own incident is superseded.
    const absorbed = waiter.own.filter((own) => kept.get(own) !== own);
    for (const problem of distinct(waiter.roots.map((root) => homes.get(lostTo.get(root) ?? root)))) {
      problem.waiters.push(waiter);
      problem.absorbed.push(...absorbed);
    }
    yield;
  }
  for (const { absorbed } of problems.values()) absorbed.sort(compareFindings);
  return [...problems.values()];
}

/** Findings with the same key make one incident. */
export function keyOf({ scanner, cause }: Finding): string {
  return `${scanner.type} ${formatRef(cause)}`;
}
