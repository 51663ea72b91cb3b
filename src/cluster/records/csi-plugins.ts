import { distinct } from '../../model/order.ts';
import { Fields } from './fields.ts';
import { share } from './share.ts';

const SIDECARS = {
  provision: /provisioner/,
  attach: /(csi|external)-attacher/,
  snapshot: /(csi|external)-snapshotter/,
  mount: /driver-registrar/,
} as const;

/** What a storage driver is asked to do. */
export type DriverOperation = keyof typeof SIDECARS;

/** The part that a pod plays in a storage driver, as its sidecars show. */
export interface StoragePlugin {
  readonly operations: readonly DriverOperation[];
  /** The drivers that it names in its arguments, variables or host paths. Many name none. */
  readonly drivers: readonly string[];
  readonly images: readonly string[];
}

const OPERATIONS = Object.keys(SIDECARS) as DriverOperation[];
const ANY_SIDECAR = /provisioner|attacher|snapshotter|registrar/;
const NAMES_DRIVER = /(?:\/plugins\/|(?:driver|provisioner)[-_]?name=)((?:[\w-]+\.)+[a-z]+(?:\/[\w-]+(?![\w.]))?)/i;

/** The parts of a container's arguments and variables that name a driver, such as `driver-name=ebs.csi.aws.com`. */
export function driverSettings(container: Fields): string[] {
  const variables = container.each('env', (each) => `${each.text('name')}=${each.text('value')}`);
  return [...container.texts('args'), ...variables].flatMap((setting) => NAMES_DRIVER.exec(setting)?.[0] ?? []);
}

export function readStoragePlugin(spec: Fields): StoragePlugin | undefined {
  const containers = spec.list('containers');
  const labels = containers.map((container) => `${container.text('name')} ${container.text('image')}`);
  if (!labels.some((label) => ANY_SIDECAR.test(label))) return undefined;
  const settings = [
    ...containers.flatMap(driverSettings),
    ...spec.each('volumes', (volume) => volume.at('hostPath').text('path') ?? ''),
  ];
  return share({
    operations: OPERATIONS.filter((operation) => labels.some((label) => SIDECARS[operation].test(label))),
    drivers: distinct(settings.map((setting) => NAMES_DRIVER.exec(setting)?.[1])),
    images: containers.map((container) => container.text('image') ?? ''),
  });
}
