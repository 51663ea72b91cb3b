import { distinct } from '../../lib/order.ts';
import { errorSignature, meaningOf, withoutNames } from '../engine/statements.ts';
import type { Scan } from '../engine/vertex.ts';
import { webhookAdvice } from '../engine/wording.ts';
import { BACK_OFF, type CallNames, type Meaning, MEANINGS, type StorageStep } from './error-meanings.ts';

/** A call that has failed, and what its parts are called. */
export interface FailedStep extends Partial<CallNames> {
  readonly step?: StorageStep;
}

/** The most telling meaning that any of one call's errors has. */
export function meaningOfErrors(
  step: StorageStep | undefined,
  errors: readonly (string | undefined)[],
): Meaning | undefined {
  const meanings = MEANINGS.filter(({ steps }) => !steps || steps.some((each) => each === step));
  const found = distinct(errors)
    .filter((error) => !BACK_OFF.test(error))
    .map((error) => {
      const [code = '', text] = [grpcCodeOf(error), withoutNames(error)];
      return meanings.find(({ codes, words }) => codes?.includes(code) || words?.test(text));
    });
  // A timeout or a rate limit often follows the real error, and hides it.
  return found.find((each) => each && each.ends !== 'maybe') ?? found.find(Boolean);
}

export function driverAdvice(
  { integrations }: Scan,
  errors: string | undefined | readonly (string | undefined)[],
  {
    step,
    driver = 'the driver',
    disk = 'the disk',
    node = 'that node',
    storageClass = 'its StorageClass',
  }: FailedStep = {},
): string | undefined {
  const all = [errors].flat();
  return (
    all.map(webhookAdvice).find(Boolean) ??
    meaningOf(
      integrations.flatMap(({ driverErrors = [] }) => driverErrors),
      ...all,
    ) ??
    meaningOfErrors(step, all)?.advice({ driver, disk, node, storageClass })
  );
}

/** The code of a driver's answer, such as `NotFound`. A sidecar's own errors have none. */
export function grpcCodeOf(error = ''): string | undefined {
  return /rpc error: code = (\w+)/.exec(error)?.[1];
}

/** The same for calls that fail alike. gRPC words a timeout in two ways, by which side notices it first. */
export function callSignature(error: string | undefined): string {
  return grpcCodeOf(error) === 'DeadlineExceeded' ? 'timeout' : errorSignature(error);
}

const NOT_FOUND = '(not found|not exist|not be found)';
/** What else a driver looks up, and may name in one sentence with the disk. */
const OTHER_THING =
  '(instance|node|server|vm|virtual ?machine|identity|application|key|secret|config ?map|credential|service ?account|storage ?class|snapshot|attachment|volume group|encryption set|driver|plugin)s?';
const OTHER_IS_GONE = new RegExp(
  `${OTHER_THING}\\b[^.:]{0,80}${NOT_FOUND}|find (the )?((volume|disk) )?${OTHER_THING}\\b|InvalidInstanceID|CSINode`,
  'i',
);
const DISK_IS_GONE = new RegExp(
  `InvalidVolume\\.NotFound|\\b(volume|disks?|vmdk)\\b[^:]{0,160}${NOT_FOUND}|(could not|failed to|cannot) find (the )?(volume|disk)`,
  'i',
);
/** A cloud's path to a disk, or a disk's file. These names do say what they are. */
const DISK_PATH = /(?<![\w./-])(?:[\w./-]*(?:Compute|zones\/[\w-]+|regions\/[\w-]+)\/disks\/[\w.-]+|[\w./-]+\.vmdk)/gi;

const NAMES_OTHER = new RegExp(`\\b(${OTHER_THING}|host|machine|server|target|pool)\\b`, 'i');
const NO_SUCH_DISK = /(no such|unknown|missing) (volume|disk)/i;

/**
 * Whether a driver says that the disk itself does not exist. The code `NotFound` means either the disk or the machine,
 * so it is enough only where the error speaks of nothing else.
 */
export function isDiskGone(error = ''): boolean {
  // The GCE driver prints a disk's name as Key{…}.
  const words = withoutNames(error.replaceAll(DISK_PATH, 'Disk').replaceAll(/Key\{[^}]{0,200}\}/g, '_'));
  if (OTHER_IS_GONE.test(words)) return false;
  if (DISK_IS_GONE.test(words)) return true;
  return grpcCodeOf(error) === 'NotFound' && (NO_SUCH_DISK.test(words) || !NAMES_OTHER.test(words));
}
