#!/usr/bin/env node
import { Command, CommanderError } from 'commander';
import { Failure } from '../model/failure.ts';
import { VERSION } from '../model/version.ts';
import { auditCommand } from './audit/command.ts';
import { clusterCommand } from './cluster/command.ts';
import { configCommand } from './config/command.ts';
import { demoCommand } from './demo/command.ts';
import { doctorCommand } from './doctor/command.ts';
import { drainCommand } from './drain/command.ts';
import { incidentCommand } from './incident/command.ts';
import { initCommand } from './init/command.ts';
import { runCommand } from './run/command.ts';
import { scanCommand } from './scan/command.ts';
import { storeCommand } from './store/command.ts';
import { watchdogCommand } from './watchdog/command.ts';
import { whyCommand } from './why/command.ts';

const COULD_NOT_RUN = 2;

// Each command loads its code when it runs, so that `scan` never pays for Slack or the store.
const program = new Command('stuckbot')
  .description('Finds what is stuck in Kubernetes, names the root cause, and runs only safe fixes.')
  .version(VERSION)
  .showSuggestionAfterError()
  .exitOverride();

demoCommand(program);
scanCommand(program);
whyCommand(program);
drainCommand(program);
initCommand(program);
configCommand(program);
doctorCommand(program);
runCommand(program);
watchdogCommand(program);
incidentCommand(program);
auditCommand(program);
clusterCommand(program);
storeCommand(program);

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exit(error.exitCode === 0 ? 0 : COULD_NOT_RUN);
  console.error(error instanceof Failure ? `stuckbot: ${error.message}` : error);
  process.exit(COULD_NOT_RUN);
}
