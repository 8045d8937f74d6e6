// @ts-check
// A provider for a Docker engine that cannot see this machine's folders, at the address in OTHER_DOCKER_HOST.
import { execFile } from 'node:child_process';
import { pipeline } from 'node:stream/promises';
import { promisify } from 'node:util';

/** @typedef {import('ai-sandbox').Place} Place */
/** @typedef {import('node:child_process').PromiseWithChild<{stdout: string}>} Run */

const run = promisify(execFile);

/** @type {(place: Place, args: string[], signal?: AbortSignal) => Run} */
const docker = (place, args, signal) => run('docker', [`--host=${place.host}`, ...args], { signal });

/** @type {(flag: string, pairs: Record<string, string>) => string[]} */
const flags = (flag, pairs) => Object.entries(pairs).map(([key, value]) => `${flag}${key}=${value}`);

/** @param {Error} error */
function unlessGone(error) {
  if (!/no such (container|image|object)|does not exist|not found/i.test(error.message)) throw error;
  return undefined;
}

/** @type {import('ai-sandbox').Plugin} */
export default function plugin({ registerProvider }) {
  registerProvider({
    id: 'other-docker',

    // Later commands are handed `place`, so a sandbox is found again whatever the variable says then.
    async probe() {
      const host = process.env.OTHER_DOCKER_HOST;
      if (!host) throw new Error('OTHER_DOCKER_HOST is not set.');
      const { stdout } = await docker({ host }, ['version', '--format={{.Server.Os}}/{{.Server.Arch}}']);
      return { platform: stdout.trim(), place: { host } };
    },

    // Container mode.
    canBlockNetwork: true,
    createContainer: ({ name, hostname, image, command, labels, env, limits, blockNetwork }, place) =>
      docker(place, [
        'run',
        '--detach',
        '--init',
        '--user=0',
        `--name=${name}`,
        `--hostname=${hostname}`,
        '--security-opt=no-new-privileges',
        '--workdir=/workspace',
        '--entrypoint=',
        ...flags('--label=', labels),
        ...flags('--env=', env),
        ...(limits.cpu ? [`--cpus=${limits.cpu}`] : []),
        ...(limits.memoryGiB ? [`--memory=${limits.memoryGiB}g`] : []),
        ...(blockNetwork ? ['--network=none'] : []),
        image,
        ...command,
      ]),
    async list(labels, place, signal) {
      // `docker ps` joins all labels with commas, which a value may hold too.
      const ids = await docker(place, ['ps', '--all', '--quiet', ...flags('--filter=label=', labels)], signal);
      if (!ids.stdout) return [];
      const { stdout } = await docker(place, ['inspect', ...ids.stdout.trim().split('\n')], signal);
      /** @type {{Name: string, State: {Running: boolean}, Config: {Labels: Record<string, string>}}[]} */
      const found = JSON.parse(stdout);
      return found.map((each) => ({
        name: each.Name.slice(1),
        running: each.State.Running,
        labels: each.Config.Labels,
      }));
    },
    execCommand: (name, { argv, user, env, stdin, tty }, place) => [
      'docker',
      `--host=${place.host}`,
      'exec',
      `--user=${user.uid}:${user.gid}`,
      `--interactive=${stdin}`,
      `--tty=${tty}`,
      ...flags('--env=', env),
      name,
      ...argv,
    ],
    start: (name, place) => docker(place, ['start', name]),
    stop: (name, place) => docker(place, ['stop', name]).catch(unlessGone),
    remove: (name, place) => docker(place, ['rm', '--force', '--volumes', name]).catch(unlessGone),
    hasImage: async (image, place) => Boolean(await docker(place, ['image', 'inspect', image]).catch(unlessGone)),
    loadImage(_image, archive, place) {
      const load = docker(place, ['load']);
      return Promise.all([load, load.child.stdin && pipeline(archive, load.child.stdin)]);
    },

    // VM mode. A Docker context stands in for the machine: a real provider would rent one here, and reach it by ssh.
    createVm: ({ name }, place) => run('docker', ['context', 'create', name, `--docker=host=${place.host}`]),
    vmCommand: (name, { argv }) => ['env', '-u', 'DOCKER_HOST', `DOCKER_CONTEXT=${name}`, ...argv],
    removeVm: (name) => run('docker', ['context', 'rm', name]).catch(unlessGone),
  });
}
