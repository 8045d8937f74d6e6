import { type CommandSpec } from './spec.ts';

export const TRANSFER_COMMANDS: CommandSpec[] = [];
