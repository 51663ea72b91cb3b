#!/usr/bin/env node
import { drainCommand } from './drain/command.ts';
import { dumpCommand } from './dump/command.ts';
import { fixCommand } from './fix/command.ts';
import { newProgram, runProgram } from './program.ts';
import { scanCommand } from './scan/command.ts';
import { whyCommand } from './why/command.ts';

const program = newProgram('kubectl stuck');

scanCommand(program, { asPlugin: true });
whyCommand(program);
drainCommand(program);
fixCommand(program);
dumpCommand(program);

await runProgram(program);
