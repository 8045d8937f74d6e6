import { type CommandSpec } from './spec.ts';

export const NETWORK_COMMANDS: CommandSpec[] = [];
