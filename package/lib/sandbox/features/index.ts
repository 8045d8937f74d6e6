import { agentSettings } from './agent-settings.ts';
import type { Feature } from './feature.ts';

/** In the order in which they act. */
// oxfmt-ignore
export const FEATURES: readonly Feature[] = [
  agentSettings,
];
