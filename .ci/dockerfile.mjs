// Carries out the Dockerfile's steps with no Docker, and leaves each stage in a folder under the one that is given.
// It knows only what this Dockerfile uses, and stops at anything else.
import { execSync } from 'node:child_process';
import { cpSync, mkdirSync, readFileSync, statSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';

const linesOf = (path) => readFileSync(path, 'utf8').match(/^[^#\s].*/gm);
const folder = resolve(process.argv[2]);
const copy = (from, to) => cpSync(from, to, { recursive: true, verbatimSymlinks: true });

const [everything, ...exceptions] = linesOf('.dockerignore');
if (everything !== '*') throw new Error('.dockerignore must start with *');
for (const line of exceptions) copy(line.slice(1), join(folder, 'context', line.slice(1)));

let stage;
let workdir;
const inStage = (path) => join(folder, stage, resolve(workdir, path));

const STEPS = {
  FROM([, , name]) {
    [stage, workdir] = [name, '/'];
  },
  WORKDIR([path]) {
    workdir = resolve(workdir, path);
    mkdirSync(inStage('.'), { recursive: true });
  },
  COPY(words) {
    const from = words.find((word) => word.startsWith('--from='))?.split('=')[1] ?? 'context';
    const paths = words.filter((word) => !word.startsWith('--'));
    const target = inStage(paths.pop());
    for (const source of paths.map((path) => join(folder, from, path)))
      copy(source, statSync(source).isDirectory() ? target : join(target, basename(source)));
  },
  RUN: (words) => execSync(words.join(' '), { cwd: inStage('.'), stdio: 'inherit' }),
};

for (const line of linesOf('Dockerfile')) {
  // The stages that build on the image install system packages, which takes a real container.
  if (line.startsWith('FROM image')) break;
  const [step, ...words] = line.split(' ');
  if (['ENV', 'USER', 'ENTRYPOINT', 'CMD'].includes(step)) continue;
  if (!STEPS[step]) throw new Error(`${step} is not known here`);
  console.log(line);
  STEPS[step](words);
}
