/** From the strictest to the loosest. */
export const NETWORK_MODES = ['none', 'restricted', 'open'] as const;

export type NetworkMode = (typeof NETWORK_MODES)[number];
