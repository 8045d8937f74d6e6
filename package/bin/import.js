// The bundle is run as a plain script, where import() does not work.
module.exports = (specifier) => import(specifier);
