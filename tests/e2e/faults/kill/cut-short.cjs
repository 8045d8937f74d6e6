// Loaded into a command with --require. Logs each step that the command takes, and signals it at the chosen one.
const childProcess = require('node:child_process');
const fs = require('node:fs');
const paths = require('node:path');

const { log, step: chosen, signal } = JSON.parse(process.env.CUT_SHORT);
const counts = new Map();
const { unlinkSync } = fs;
let isCut = false;

const note = (entry) => fs.appendFileSync(log, `${JSON.stringify(entry)}\n`);

/** Whether to cut at this step. Steps may overlap, so each has a name and a count, not a place in a sequence. */
function isChosen(name) {
  counts.set(name, (counts.get(name) ?? 0) + 1);
  const step = `${name} (${counts.get(name)})`;
  if (isCut) return false;
  note({ step });
  return (isCut = step === chosen);
}

/** The same in every run. */
function nameOf(path) {
  const [, folder, name] = /^(\/proc\/self\/fd\/\d+)\/(.*)/.exec(path) ?? [];
  const real = folder ? paths.join(fs.readlinkSync(folder), name) : path;
  return paths
    .relative(process.env.HOME, real)
    .replace(/^\.agent-infra\//, '')
    .replace(/\.draft-[^/]+/g, 'draft')
    .replace(/\/\d+-[\w.-]+$/, '/*')
    .replace(/(\/[0-9a-f]{2}\/)?[0-9a-f]{8,}/g, '*');
}

/** As a terminal does it: to the whole process group. */
const cut = () => process.kill(-process.pid, signal);

function watch(module, method, verb, pathAt) {
  const real = module[method];
  module[method] = (...args) => {
    const path = String(args[pathAt]);
    const changesNothing = verb === 'remove' && !fs.existsSync(path);
    if (!changesNothing && isChosen(`before ${verb} ${nameOf(path)}`)) cut();
    return real(...args);
  };
}

watch(fs, 'renameSync', 'rename', 1);
watch(fs, 'linkSync', 'link', 1);
watch(fs, 'rmSync', 'remove', 0);

const { rm } = fs.promises;
fs.promises.rm = (path, options) => {
  const found = fs.lstatSync(path, { throwIfNoEntry: false });
  if (found && isChosen(`amid remove ${nameOf(path)}`)) {
    const entries = found.isDirectory() ? fs.readdirSync(path, { recursive: true, withFileTypes: true }) : [];
    const files = entries
      .filter((entry) => !entry.isDirectory())
      .map((entry) => paths.join(entry.parentPath, entry.name));
    for (const file of files.toSorted().filter((_, at) => at % 2 === 0)) unlinkSync(file);
    cut();
  }
  return rm(path, options);
};

const { spawn } = childProcess;
childProcess.spawn = (file, args, options) => {
  const call = [
    paths.basename(file),
    args.find((arg) => /^[a-z][a-z-]*$/.test(arg)),
    args.includes('--local') && '--local',
  ];
  const name = call.filter(Boolean).join(' ');
  // It logs itself, since its signal may come before we have.
  const kill = `echo "{\\"pid\\":$$}" >>'${log}'; kill -s ${signal?.slice('SIG'.length)} -- -${process.pid}`;
  const [isBefore, isAfter] = [isChosen(`before ${name}`), isChosen(`after ${name}`)];
  // The shell stands in for the program, so it gets the signal if the program would.
  const script = isBefore ? `${kill}; exec "$@"` : `"$@"; code=$?; ${kill}; exit $code`;
  const child =
    isBefore || isAfter ? spawn('/bin/sh', ['-c', script, 'sh', file, ...args], options) : spawn(file, args, options);
  note({ pid: child.pid });
  return child;
};
