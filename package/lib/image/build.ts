import { join } from 'node:path';
import { hasCode, SandboxError } from '../host/errors.ts';
import { withLock } from '../host/lock.ts';
import { withContext } from './context.ts';
import { refuseDeclaredProxy, removeIfLeaking } from './leaks.ts';
import type { EnsureOptions } from './options.ts';
import type { BuildPlan } from './plan.ts';
import { hostHasProxy, proxyBuildArgs } from './proxy.ts';
import { pullIfNeeded } from './pull.ts';

const SIGNATURE_LABEL = 'ai-sandbox.signature';

/** Builds the image, unless another process does so first. Returns whether this one did. */
export async function buildOnce(plan: BuildPlan, options: EnsureOptions): Promise<boolean> {
  const { host, store, reporter, buildProxy, hostAlias, signal, rebuild } = options;
  const secretArgs = buildProxy ? proxyBuildArgs(buildProxy, hostAlias) : {};
  refuseDeclaredProxy(plan, secretArgs);

  const workFolder = join(host.stateRoot, 'builds', plan.signature);
  const onWait = () => reporter.info(`Waiting for another command that is building ${plan.tag}.`);
  const buildIfDue = async () => {
    if (!rebuild && (await store.inspect(plan.tag))) return false;
    await pullBases(plan, options);
    await build(plan, { workFolder, secretArgs }, options);
    if (buildProxy) await removeIfLeaking(store, plan, secretArgs);
    return true;
  };
  return withLock(`${workFolder}.lock`, buildIfDue, { onWait, signal });
}

async function pullBases({ kind, recipe }: BuildPlan, options: EnsureOptions): Promise<void> {
  // The builder knows better than we do which stages of a custom Dockerfile it needs, and for which platform.
  if (kind === 'dockerfile' && !options.rebuild?.refresh) return;
  const setting = kind === 'managed' ? 'sandbox.baseImage' : "the Dockerfile's FROM";
  for (const base of recipe.bases) await pullIfNeeded(base, setting, options);
}

async function build(
  plan: BuildPlan,
  { workFolder, secretArgs }: { workFolder: string; secretArgs: Record<string, string> },
  options: EnsureOptions,
): Promise<void> {
  const { store, reporter, signal, rebuild } = options;
  const request = {
    tag: plan.tag,
    labels: { [SIGNATURE_LABEL]: plan.signature },
    args: plan.recipe.args,
    secretArgs,
    fresh: rebuild?.refresh ?? false,
    onLine: rebuild && !rebuild.quiet ? (line: string) => reporter.info(line) : undefined,
    signal,
  };
  try {
    await reporter.task(`Building the image ${plan.tag}`, (onStep) =>
      withContext(plan.recipe, workFolder, (paths) => store.build({ ...request, ...paths, onStep })),
    );
  } catch (error) {
    if (!(error instanceof SandboxError) || !hasCode(error, 'BUILD_FAILED')) throw error;
    const { code, message, detail = '' } = error;
    throw new SandboxError(code, message, { detail, next: adviceFor(plan, detail, options), cause: error });
  }
}

function adviceFor({ kind }: BuildPlan, log: string, { host, buildProxy }: EnsureOptions): string {
  if (
    kind === 'managed' &&
    /Unable to locate package|has no installation candidate|Version .* was not found/.test(log)
  ) {
    return 'Check sandbox.packages: the base image must offer each one.';
  }
  if (/self.signed certificate|unable to (?:get local issuer|verify the first)/i.test(log) && kind === 'managed') {
    return "Set NODE_EXTRA_CA_CERTS to a file with your network's certificate authority, then run the command again.";
  }
  if (!buildProxy && hostHasProxy(host.env)) {
    return 'This machine has a proxy that the build did not get. Run the command again with -B.';
  }
  const suspect = kind === 'managed' ? 'the network and sandbox.baseImage' : 'the Dockerfile';
  return buildProxy
    ? `Check ${suspect}, and that the proxy accepts your credentials and lets these hosts through. Then run the command again.`
    : `Check ${suspect}, then run the command again.`;
}
