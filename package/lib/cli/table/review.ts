import { type CommandSpec } from './spec.ts';

export const REVIEW_COMMANDS: CommandSpec[] = [];
