import { allFinished, SandboxError } from '../../host/errors.ts';
import type { BuildRequest, ImageStore } from '../../host/images.ts';
import { programFailed } from '../../host/process.ts';
import { BuildLog } from './build-log.ts';
import { type EngineClient, engineSaid, nameFlags, NO_TIME_LIMIT, pairFlags, SLOW_MS } from './client.ts';

interface InspectedImage {
  Id: string;
  Config?: { Labels?: Record<string, string> | null } | null;
}

const NO_IMAGE = /no such (?:image|object)/i;

// Variables, not flags, because the classic builder rejects buildx's flags. The client picks whichever it has.
const BUILDER_ENV = {
  BUILDKIT_PROGRESS: 'plain',
  // Another builder would neither see the engine's base images nor hand it the result.
  BUILDX_BUILDER: undefined,
  // Provenance can record build arguments.
  BUILDX_NO_DEFAULT_ATTESTATIONS: '1',
};

export function imageStore(client: EngineClient): ImageStore {
  const inspectArgs = (reference: string) => ['image', 'inspect', '--format', '{{json .}}', '--', reference];
  return {
    async inspect(reference) {
      const result = await client.attempt(inspectArgs(reference));
      if (result.exitCode !== 0 && NO_IMAGE.test(result.stderr)) return undefined;
      if (result.exitCode !== 0) throw programFailed(`${client.program} image inspect`, result);
      const { Id, Config } = JSON.parse(result.stdout) as InspectedImage;
      return { id: Id, labels: Config?.Labels ?? {} };
    },
    async pull(reference, { progress, signal }) {
      const options = { onLine: progress, signal, timeoutMs: NO_TIME_LIMIT };
      const { exitCode, stderr } = await client.attempt(['pull', '--', reference], options);
      if (exitCode === 0) return;
      throw new SandboxError('PULL_FAILED', `Cannot pull the image ${reference}.`, {
        detail: engineSaid(stderr),
        next: "Check the name, your login (docker login) and the daemon's own proxy settings: pulls do not use -B.",
      });
    },
    build: (request) => build(client, request),
    async describe(reference) {
      const [history, config] = await allFinished([
        client.run(['history', '--no-trunc', '--format', '{{.CreatedBy}} {{.Comment}}', '--', reference]),
        client.run(inspectArgs(reference)),
      ]);
      // Go writes &, < and > as \u escapes, which would hide a password from a search.
      return history + JSON.stringify(JSON.parse(config));
    },
    async remove(reference) {
      const result = await client.attempt(['image', 'rm', '--force', '--', reference], { timeoutMs: SLOW_MS });
      if (result.exitCode === 0 || NO_IMAGE.test(result.stderr)) return;
      throw programFailed(`${client.program} image rm`, result);
    },
  };
}

async function build(client: EngineClient, request: BuildRequest): Promise<void> {
  const log = new BuildLog(request.onStep);
  const args = [
    'build',
    `--tag=${request.tag}`,
    `--file=${client.path(request.dockerfile)}`,
    // The classic builder would keep a failed step's container, with the secret arguments in its environment.
    '--force-rm',
    ...(request.fresh ? ['--no-cache'] : []),
    ...pairFlags('--label', request.labels),
    ...pairFlags('--build-arg', request.args),
    ...nameFlags('--build-arg', Object.keys(request.secretArgs)),
    client.path(request.context),
  ];
  const { exitCode } = await client.attempt(args, {
    env: { ...BUILDER_ENV, ...request.secretArgs },
    signal: request.signal,
    timeoutMs: NO_TIME_LIMIT,
    onLine(line) {
      const text = log.add(line);
      if (text) request.onLine?.(text);
    },
  });
  if (exitCode === 0) return;
  const { step, lines } = log.failure();
  const message = step ? `The image build failed at ${step}` : 'The image build failed before its first step.';
  throw new SandboxError('BUILD_FAILED', message, { detail: lines.join('\n') });
}
