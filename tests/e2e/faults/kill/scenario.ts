import { createHash } from 'node:crypto';
import { dirname } from 'node:path';
import { expect } from 'vitest';
import { test, type Result, type Sandbox, type World } from '../../../support/world.ts';
import { expectOnly } from './litter.ts';
import { cutsAmong, runAndCut, type Cut } from './steps.ts';

export interface Scenario {
  command: string[];
  /** Gives the command its work, whatever became of the last round. */
  arrange(round: number): Promise<unknown>;
  /** What must hold even before another command has run. */
  checkAtOnce?(): Promise<unknown>;
  /** Checks that the work is whole or not begun, and that nothing is lost. Returns whether it is done. */
  check(sandboxes: Sandbox[]): Promise<boolean>;
  /** Whether the command, run again, may refuse because its work is done. */
  isMoot?(again: Result): boolean;
}

const TIME_LIMIT_MS = 20 * 60_000;
const { TEST_SEED, TEST_FULL } = process.env;
const isSample = TEST_SEED && !TEST_FULL;

const lot = (name: string) => createHash('sha256').update(`${TEST_SEED} ${name}`).digest().readUInt32BE();

/** Runs a script inside with no command of ours, which would sync. */
export const inside = (world: World, { container }: Sandbox, script: string): Promise<string> =>
  world.engine('exec', '--workdir=/workspace', container, 'sh', '/sandbox/host/entry', 'sh', '-ec', script);

async function playRound(world: World, scenario: Scenario, round: number, cut?: Cut): Promise<string[]> {
  await scenario.arrange(round);
  const { ending, stderr, steps } = await runAndCut(world, scenario.command, cut);
  const isCut = cut && steps.includes(cut.step);
  // Ctrl-C may come too late to stop anything.
  expect(isCut ? { SIGKILL: ['SIGKILL'], SIGINT: [130, 0] }[cut.signal] : [0], stderr).toContain(ending);
  await scenario.checkAtOnce?.();
  // The seed decides whether the next command is the same one again, or one that only looks.
  const isRepeated = ending !== 0 && (lot('next') + round) % 2 === 0;
  if (isRepeated) {
    const again = await world.ai(scenario.command);
    if (!scenario.isMoot?.(again)) expect(again.exitCode, again.stderr).toBe(0);
  }
  const listing = await world.ai(['ls', '--json']);
  expect(listing.stderr).not.toMatch(/cannot|warning/i);
  const sandboxes = JSON.parse(listing.stdout) as Sandbox[];
  await expectOnly(world, sandboxes);
  const isDone = await scenario.check(sandboxes);
  if (ending === 0 || isRepeated) expect(isDone, 'the work is done').toBe(true);
  return steps;
}

/** Learns the command's steps from a whole run, then cuts it short at each: under `npm test`, once with each signal. */
export function testEveryStep(name: string, setUp: (world: World) => Promise<Scenario>): void {
  test(`${name}, killed or interrupted at any step`, { timeout: TIME_LIMIT_MS }, async ({ world }) => {
    // So that a temporary file shows among what is left.
    world.env.TMPDIR = dirname(world.write('tmp/.keep', ''));
    const scenario = await setUp(world);
    const cuts = cutsAmong(await playRound(world, scenario, 0));
    if (isSample) cuts.sort((a, b) => lot(name + a.step) - lot(name + b.step));
    const made: Cut[] = [];
    for (const [at, cut] of cuts.entries()) {
      if (isSample && made.some(({ signal }) => signal === cut.signal)) continue;
      const steps = await playRound(world, scenario, at + 1, cut).catch((error: Error) => {
        error.message = `${cut.signal} ${cut.step}: ${error.message}`;
        throw error;
      });
      if (steps.includes(cut.step)) made.push(cut);
    }
    // Some steps come only in a first run, or depend on timing.
    expect(made.length).toBeGreaterThanOrEqual(isSample ? 2 : cuts.length / 2);
  });
}
