import { existsSync, mkdirSync, symlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { interruption, isRootOnDebian, output, ROOT, run, say } from './programs.js';

const TOOL = join(ROOT, 'scripts/tools/test-engine');
const FOLDER = process.env.TEST_ENGINE_DIR || '/var/tmp/ai-sandbox-test/engine';
const SHOW_ERRORS = { stdio: ['ignore', 'pipe', 'inherit'] };

/**
 * Finds an engine for the tests. Returns the variables that lead to it and a note for the end of the run, or undefined
 * when there is none. `onEnd` takes what must be undone.
 */
export async function findEngine(home, onEnd) {
  return (isRootOnDebian() ? await testEngine(onEnd) : undefined) ?? machineEngine(home);
}

async function testEngine(onEnd) {
  if ((await run([TOOL, 'status', FOLDER])) !== 0) {
    say(`Starting the test engine in ${FOLDER}.`);
    // In a session of its own, so that a second Ctrl-C cannot leave it half down.
    onEnd(() => output(['setsid', '--wait', TOOL, 'down', FOLDER], SHOW_ERRORS));
  }
  const exports = output([TOOL, 'up', FOLDER], SHOW_ERRORS);
  // Lets the handler of a signal that came meanwhile run.
  await new Promise((resolve) => setTimeout(resolve));
  interruption.signal.throwIfAborted();
  if (exports === undefined) return say('The test engine did not start.');
  return { env: Object.fromEntries([...exports.matchAll(/(\w+)=(\S+)/g)].map(([, name, value]) => [name, value])) };
}

/** The user's Docker, by its address and plugins alone: their registry logins stay behind. */
function machineEngine(home) {
  if (output(['docker', 'version']) === undefined) return undefined;
  const { env } = process;
  const config = join(home, '.docker');
  const plugins = join(env.DOCKER_CONFIG ?? join(homedir(), '.docker'), 'cli-plugins');
  mkdirSync(config);
  if (existsSync(plugins)) symlinkSync(plugins, join(config, 'cli-plugins'));
  return {
    note: "Used this machine's Docker, and left out the tests that restart, fill, purge or firewall an engine.",
    env: {
      DOCKER_HOST: env.DOCKER_HOST || output(['docker', 'context', 'inspect', '--format={{.Endpoints.docker.Host}}']),
      DOCKER_CONFIG: config,
      TEST_PROXY: env.HTTPS_PROXY || env.https_proxy,
      TEST_NO_PROXY: env.NO_PROXY || env.no_proxy,
      TEST_NETNS: undefined,
    },
  };
}
