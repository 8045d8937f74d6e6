/** Shell text that commits a change to `file`, with its name as the subject. */
export const commit = (file) => `echo ${file} >>${file}; git add ${file}; git commit -qm ${file}`;

/** Runs a script on the host. */
export const shell = (world, script, cwd = world.cwd) => world.must(['sh', '-ec', script], { cwd });
