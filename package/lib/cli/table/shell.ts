import { type CommandSpec } from './spec.ts';

export const SHELL_COMMANDS: CommandSpec[] = [];
