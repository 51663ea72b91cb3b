import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { pino } from 'pino';
import { expect, onTestFinished } from 'vitest';
import { ManagedProcess, managedFolder } from '../../sandbox/child-process.ts';
import { freePort } from '../../sandbox/cluster/ports.ts';
import { locate } from '../../sandbox/programs.ts';
import { repeat } from '../../src/bot/loop.ts';
import { skipBecause } from './programs.ts';

export const BMC_PASSWORD = 'k7-bmc-Zq9';
const FOLDERS = [...(process.env.PATH ?? '').split(delimiter), '/usr/sbin'];

/** For `describe.skipIf(noIpmi())`. conda-forge has none of these programs. */
export function noIpmi() {
  const missing = ['fence_ipmilan', 'ipmi_sim', 'ipmitool'].filter((name) => !locate(name, FOLDERS));
  if (missing.length > 0)
    skipBecause(`Cannot find ${missing.join(', ')}. Install fence-agents, openipmi and ipmitool.`);
  return missing.length > 0;
}

interface Machine {
  isOn(): boolean;
  setPower(on: boolean): Promise<void>;
}

/** Carries out the BMC's commands. The state that the BMC reports comes from the machine, never from a command. */
function wire(machine: Machine, commandFile: string, powerFile: string) {
  const wiring = repeat('Wiring a BMC', 50, pino({ level: 'error' }), async () => {
    const command = existsSync(commandFile) && readFileSync(commandFile, 'utf8');
    if (command) {
      rmSync(commandFile);
      await machine.setPower(command === '1');
    }
    writeFileSync(powerFile, machine.isOn() ? '1' : '0', { flag: 'r+' });
  });
  onTestFinished(() => wiring.stop());
}

/** A BMC on loopback, by OpenIPMI's simulator. With no `machine`, the power is only a file. It ends with the test. */
export async function startBmc(machine?: Machine) {
  const folder = await managedFolder('stuckbot-bmc-');
  const file = (name: string) => join(folder.path, name);
  const port = await freePort();
  mkdirSync(file('state'));
  writeFileSync(file('power'), '1');
  const chassis = `#!/bin/sh
cd "${folder.path}"
case "$*" in
  *'get power') echo "power:$(cat power)" ;;
  *'set power '[01]) for last; do :; done; [ -e jammed ] || printf %s "$last" > ${machine ? 'command' : 'power'} ;;
  *) exit 1 ;;
esac
`;
  writeFileSync(file('chassis'), chassis, { mode: 0o755 });
  const lan = `name "bmc"
set_working_mc 0x20
startlan 1
  addr 127.0.0.1 ${port}
  priv_limit admin
  allowed_auths_admin md5
  guid 0123456789abcdef0123456789abcdef
endlan
chassis_control "${file('chassis')}"
user 2 true "admin" "${BMC_PASSWORD}" admin 10 md5
`;
  writeFileSync(file('lan.conf'), lan);
  writeFileSync(
    file('bmc.emu'),
    'mc_setbmc 0x20\nmc_add 0x20 0 no-device-sdrs 0x23 9 8 0x9f 0x1291 0xf02\nmc_enable 0x20\n',
  );
  const args = ['-c', file('lan.conf'), '-f', file('bmc.emu'), '-s', file('state'), '-n'];
  const simulator = new ManagedProcess(locate('ipmi_sim', FOLDERS)!, args, file('log'));
  onTestFinished(() => simulator.kill().then(() => folder.remove()));
  if (machine) wire(machine, file('command'), file('power'));
  const bound = `0100007F:${port.toString(16).toUpperCase().padStart(4, '0')} `;
  await expect.poll(() => readFileSync('/proc/net/udp', 'utf8')).toContain(bound);

  return {
    /** An entry of `power`, but for its nodes. */
    rule: (options = {}) => ({
      agent: locate('fence_ipmilan', FOLDERS)!,
      options: {
        ip: '127.0.0.1',
        ipport: `${port}`,
        username: 'admin',
        lanplus: '1',
        cipher: '3',
        power_wait: '0',
        ...options,
      },
      secrets: { password: 'BMC_PASSWORD' },
    }),
    isOn: () => readFileSync(file('power'), 'utf8') === '1',
    setPower: (on: boolean) => writeFileSync(file('power'), on ? '1' : '0'),
    /** It then accepts a command, and does nothing. */
    jam: () => writeFileSync(file('jammed'), ''),
    stop: () => simulator.kill(),
  };
}
