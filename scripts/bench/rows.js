import { execFileSync } from 'node:child_process';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { AI, DEVCONTAINER, Project } from './project.js';

const NODE = [process.execPath, '-e', '0'];
const GIGABYTE = 1e9;
const IN = `head -c ${GIGABYTE} /dev/zero | "$@" wc -c | grep -qx ${GIGABYTE}`;
const OUT = `"$@" head -c ${GIGABYTE} /dev/zero | wc -c | grep -qw ${GIGABYTE}`;
const [SETTLED_S, IDLE_S] = [15, 60];

const median = (list) => list.toSorted((a, b) => a - b)[list.length >> 1];

const shuffled = (list) =>
  list
    .map((item) => [Math.random(), item])
    .toSorted(([a], [b]) => a - b)
    .map(([, item]) => item);

/** The median time of each side. They take turns in a new order each round, since one slows the next. */
function race(rounds, sides, between = () => {}) {
  const entries = Object.entries(sides).map(([name, act]) => ({ name, act, times: [] }));
  for (let round = 0; round < rounds; round++) {
    for (const { act, times } of shuffled(entries)) {
      between();
      const began = performance.now();
      act(round);
      times.push(performance.now() - began);
    }
  }
  return { unit: 'ms', ...Object.fromEntries(entries.map(({ name, times }) => [name, median(times)])) };
}

const made = [];
function once(make) {
  let value;
  return () => (value ??= make());
}
const project = (size) => once(() => made[made.push(new Project(size)) - 1]);
export const closeProjects = () => made.splice(0).forEach((each) => each.close());

const [small, crowded, lone] = [1, 2, 3].map(() => project({ files: 1000, refs: 0 }));
const large = project({ files: 100_000, refs: 20_000 });
const devcontainerExec = once(() => small().createDevcontainer('peer'));
const thirty = once(() => {
  for (let n = 2; n <= 30; n++) crowded().run([...AI, 'create', `branch-${n}`]);
  return workedIn(crowded());
});
const one = once(() => workedIn(lone()));

/** Gives each sandbox a commit and an uncommitted file, so that `ls` has something to count. */
function workedIn(where) {
  const work = 'echo $AI_SANDBOX_ID >a && git add a && git commit -qm a && echo b >b';
  for (const { branch } of JSON.parse(where.run([...AI, 'ls', '--json'])))
    where.run([...AI, 'exec', branch, 'sh', '-c', work]);
  return where;
}

const creates = (where, rounds) =>
  race(
    rounds,
    {
      ours: (round) => where.run([...AI, 'create', `ours-${round}`]),
      floor: (round) => where.createBare(`floor-${round}`),
      peer: (round) => where.createDevcontainer(`peer-${round}`),
    },
    // Else one side pays for writing out the other's files.
    () => execFileSync('sync'),
  );

const execs = once(() => {
  const [where, peer] = [small(), devcontainerExec()];
  const bare = () => where.run(['docker', 'exec', where.first.container, 'true']);
  return race(41, {
    ours: () => where.run([...AI, 'exec', 'first', 'true']),
    floor: () => [where.run(NODE), bare()],
    bare,
    peer: () => where.run([...peer, 'true']),
  });
});

function starts(args, peer) {
  const where = small();
  return race(31, {
    ours: () => where.run([...AI, ...args]),
    floor: () => where.run(NODE),
    ...(peer && { peer: () => where.run([...DEVCONTAINER, ...peer]) }),
  });
}

function streams(script) {
  const [where, peer] = [small(), devcontainerExec()];
  return race(5, {
    ours: () => where.pipe(script, [...AI, 'exec', 'first']),
    floor: () => where.pipe(script, ['docker', 'exec', '-i', where.first.container]),
    peer: () => where.pipe(script, peer),
  });
}

/** The least that counting their changes can cost: git alone, on every core. */
function statuses() {
  const [where, other] = [thirty(), one()];
  const worktrees = JSON.parse(where.run([...AI, 'ls', '--json'])).map(({ worktree }) => worktree);
  const argv = ['xargs', `-P${availableParallelism()}`, '-I{}', 'git', '-C', '{}', 'status', '--porcelain'];
  return race(21, {
    ours: () => where.run([...AI, 'ls']),
    floor: () => [other.run([...AI, 'ls']), where.run(argv, { input: worktrees.slice(1).join('\n') })],
  });
}

function lists(ours, floor) {
  return race(21, { ours: () => ours.run([...AI, 'ls']), floor: () => floor[0].run(floor[1]) });
}

/** The largest peak among the commands that hold the most. */
function peaks() {
  const [where, big] = [small(), large()];
  const file = join(where.home, 'gigabyte');
  where.pipe(`head -c ${GIGABYTE} /dev/zero >"$1"`, [file]);
  const ours = (place, ...args) => [args[0], place.peakOf([...AI, ...args])];
  const all = [
    ...[IN, OUT].map((script) => ['exec', where.peakOf([...AI, 'exec', 'first'], script)]),
    ours(where, 'cp', file, 'first:/tmp/gigabyte'),
    ours(where, 'cp', 'first:/tmp/gigabyte', `${file}-back`),
    ours(thirty(), 'ls'),
    ours(big, 'create', 'peak'),
    ours(big, 'exec', 'peak', 'sh', '-c', 'echo a >a && git add a && git commit -qm a'),
    ours(big, 'diff', 'peak'),
    ours(big, 'merge', 'peak', '--rm', '--yes'),
  ];
  const [command, peak] = all.toSorted((a, b) => b[1] - a[1])[0];
  return { unit: 'MB', ours: peak, note: `\`${command}\`` };
}

function peakOfExec() {
  const where = small();
  const peak = (argv) => Math.max(...[IN, OUT].map((script) => where.peakOf(argv, script)));
  return { unit: 'MB', ours: peak([...AI, 'exec', 'first']), peer: peak(devcontainerExec()) };
}

/** A long wait's processor time less that of one a minute shorter, children included. */
function idles() {
  const where = large();
  const exec = [...AI, 'exec', 'first'];
  where.run([...exec, 'true']);
  const waits = `("$@" sleep ${SETTLED_S}; times) & ("$@" sleep ${SETTLED_S + IDLE_S}; times); wait`;
  const [, short, , long] = where.pipe(waits, exec).split('\n');
  const seconds = (times) =>
    [...times.matchAll(/(\d+)m([\d.]+)s/g)].reduce((sum, [, m, s]) => sum + Number(m) * 60 + Number(s), 0);
  return { unit: '%', ours: ((seconds(long) - seconds(short)) / IDLE_S) * 100 };
}

/** `limit` is for ours over the floor, or for ours itself where there is no floor. */
export const COMMAND_ROWS = [
  { work: '`--help`', floor: '`node -e 0`', limit: 1.5, measure: () => starts(['--help'], ['--help']) },
  {
    work: 'A completion of a sandbox',
    floor: '`node -e 0`',
    limit: 1.5,
    measure: () => starts(['complete', 'zsh', 'sandbox', 'exec', '']),
  },
  { work: '`exec <ref> true`', floor: '`node -e 0`, `docker exec`', limit: 1.2, measure: execs },
  { work: '`exec <ref> true`', floor: '`docker exec`', measure: () => ({ ...execs(), floor: execs().bare }) },
  { work: '1 GB into `exec`', floor: '`docker exec -i`', limit: 1.2, measure: () => streams(IN) },
  { work: '1 GB out of `exec`', floor: '`docker exec -i`', limit: 1.2, measure: () => streams(OUT) },
  {
    work: '`create`, image built',
    floor: '`git worktree add`, `docker run -d`',
    limit: 1.5,
    measure: () => creates(small(), 15),
  },
  { work: '`ls` with one sandbox', floor: '`docker ps`', measure: () => lists(one(), [one(), ['docker', 'ps']]) },
  {
    work: '`ls` with 30 sandboxes',
    floor: '`ls` with one',
    limit: 2,
    measure: () => lists(thirty(), [one(), [...AI, 'ls']]),
  },
  { work: '`ls` with 30 sandboxes', floor: '`ls` with one, 29 `git status`', measure: statuses },
  {
    work: '`create` at 100,000 files and 20,000 refs',
    floor: '`git worktree add`, `docker run -d`',
    limit: 1.5,
    measure: () => creates(large(), 3),
  },
  { work: 'Memory, 1 GB through `exec`', limit: 150, measure: peakOfExec },
  { work: 'Memory, the largest peak', limit: 150, measure: peaks },
  { work: 'An idle `exec` at 20,000 refs, of a core', limit: 1, measure: idles },
];
