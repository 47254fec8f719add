// Package bench measures tlc beside a streaming copy and a loop written by hand. Its cases are in
// cases.tsv, which compare.py also reads. See docs/performance.md.
package bench
