// Package bench measures tlc beside a streaming copy and a loop written by hand. Its large jobs are in
// cases.tsv, which compare.py also reads; everyday.py has the small ones. See docs/performance.md.
package bench
