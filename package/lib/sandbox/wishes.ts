import type { AgentAdapter } from '../agent-clients/adapter.ts';
import { selectAgents } from '../agent-clients/registry.ts';
import { loadConfig, type Config } from '../config/load.ts';
import type { Repository } from '../git/repository.ts';
import { SandboxError } from '../host/errors.ts';
import { planImage, type ImagePlan } from '../image/plan.ts';
import { readBuildProxy, type BuildProxy } from '../image/proxy.ts';
import type { EngineFacts } from '../providers/provider.ts';
import type { Context } from './context.ts';
import { requireTrust } from './trust.ts';

/** What the config and the flags ask for, checked and approved. */
export interface Wishes {
  config: Config;
  agents: AgentAdapter[];
  buildProxy: BuildProxy | undefined;
}

export interface WishOptions {
  /** `required` when the user typed -B now, so that having no proxy is a mistake. */
  buildProxy: 'required' | 'if-set' | 'off';
  mayAsk: boolean;
}

export async function readWishes(context: Context, repository: Repository, options: WishOptions): Promise<Wishes> {
  const { host, reporter } = context;
  const config = loadConfig(host, repository.root);
  for (const warning of config.warnings) reporter.warn(warning);
  const agents = selectAgents(config.sandbox.tools);
  const wantsProxy = options.buildProxy !== 'off' || config.sandbox.proxy === 'inherit';
  const buildProxy = wantsProxy ? readBuildProxy(host.env) : undefined;
  if (options.buildProxy === 'required' && !buildProxy) {
    throw new SandboxError(
      'NO_PROXY',
      '-B passes your proxy to the build, but none of HTTP_PROXY, HTTPS_PROXY and NO_PROXY is set.',
      {
        next: 'Set them, or leave -B out.',
      },
    );
  }
  await requireTrust(context, repository, config, options.mayAsk && reporter.canConfirm);
  return { config, agents, buildProxy };
}

export const imageFor = (
  { host }: Context,
  { root }: Repository,
  { config, agents }: Wishes,
  { ids }: EngineFacts,
): ImagePlan => planImage({ host, repoRoot: root, ids, settings: config.sandbox, tools: agents });
