"A worker ends each file's output with this, the numbers passed, failed and skipped, and a newline."
const COUNTS_MARK = "\0counts\0"
