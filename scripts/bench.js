// Times ours against the bare commands, interleaved, on the engine that DOCKER_HOST names. See docs/performance.md.
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { scrubbed } from './testing/environment.js';

const ROUNDS = 11;
const FILES = 1000;

const home = realpathSync(mkdtempSync(join(tmpdir(), 'ai-bench-')));
const repo = join(home, 'project');
const env = { ...scrubbed(process.env, home), ANTHROPIC_API_KEY: 'made-up-key', OPENAI_API_KEY: 'made-up-key' };
const run = (file, ...args) => execFileSync(file, args, { cwd: repo, env, encoding: 'utf8', stdio: 'pipe' }).trim();
const cli = fileURLToPath(new URL('../package/bin/ai.js', import.meta.url));
const ai = (...args) => run(process.execPath, cli, 'sandbox', ...args);
const label = `ai-sandbox.state=${join(home, '.agent-infra')}`;

function makeRepository() {
  for (let n = 0; n < FILES; n++) {
    mkdirSync(join(repo, `folder-${n % 50}`), { recursive: true });
    writeFileSync(join(repo, `folder-${n % 50}`, `file-${n}.txt`), `line ${n}\n`.repeat(50));
  }
  writeFileSync(join(home, '.gitconfig'), '[user]\nname = Bench\nemail = bench@example.com\n');
  run('git', 'init', '--quiet');
  run('git', 'add', '--all');
  run('git', 'commit', '--quiet', '--message', 'Files');
  run('git', 'gc', '--quiet');
}

function compare(work, ours, floor) {
  const times = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    for (const [side, act] of [ours, floor].entries()) {
      const began = performance.now();
      act(round);
      times[side].push(performance.now() - began);
    }
  }
  const [mine, bare] = times.map((list) => list.toSorted((a, b) => a - b)[ROUNDS >> 1]);
  console.log(`| ${work} | ${mine.toFixed(0)} ms | ${bare.toFixed(0)} ms | ${(mine / bare).toFixed(2)} |`);
}

try {
  makeRepository();
  const { image, container } = JSON.parse(ai('create', 'first', '--json'));
  console.log('| Work | Ours | Floor | Ratio |\n| --- | --- | --- | --- |');
  compare(
    '`exec <ref> true`',
    () => ai('exec', 'first', 'true'),
    () => [run(process.execPath, '-e', '0'), run('docker', 'exec', container, 'true')],
  );
  compare(
    '`create`, image built',
    (round) => ai('create', `ours-${round}`),
    (round) => {
      const worktree = join(home, `floor-${round}`);
      run('git', 'worktree', 'add', '-b', `floor-${round}`, worktree);
      run('docker', 'run', '-d', '--label', label, '-v', `${worktree}:/workspace`, image, 'sleep', 'infinity');
    },
  );
} finally {
  const containers = run('docker', 'ps', '--all', '--quiet', '--filter', `label=${label}`).split('\n').filter(Boolean);
  if (containers.length > 0) run('docker', 'rm', '--force', ...containers);
  rmSync(home, { recursive: true, force: true });
}
