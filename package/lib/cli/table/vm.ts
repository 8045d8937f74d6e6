import { type CommandSpec } from './spec.ts';

export const VM_COMMANDS: CommandSpec[] = [];
