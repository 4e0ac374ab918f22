#!/usr/bin/env bash
# Fills the corpus with first inputs: the golden tests' pages, and the JSON examples in the docs.
set -euo pipefail
cd "$(dirname "$0")/.package"
mkdir -p corpus/{accept,config,convert,template,work}

# sections FOLDER START END FILE...: writes each run of lines between the two patterns to a file of its own.
sections() {
  awk -v folder="$1" -v start="$2" -v end="$3" '
    $0 ~ start { file = folder "/seed-" ++count; next }
    $0 ~ end { close(file); file = "" }
    file { print > file }' "${@:4}"
}

pages=$(mktemp -d)
trap 'rm -rf "$pages"' EXIT
sections "$pages" '^@@ ' '^@@$' ../../tests/convert/golden/*.txt
sections corpus/config '^```json' '^```$' ../../docs/*.md
printf 'text/markdown;q=0.9, text/html;q=0.8, */*;q=0.1' >corpus/accept/seed

templates=('> **Note:** {content}' $'~~~{language}\n{text}\n~~~' '[{child:*}]({attr:href@a}) {content}')
for page in "$pages"/*; do
  number=${page##*-}
  { printf '\0P\7' && cat "$page"; } >"corpus/convert/seed-$number"
  { printf 'div, pre, li, td, em\0%s\0' "${templates[number % 3]}" && cat "$page"; } >"corpus/template/seed-$number"
  { printf '\0\0%b\0\0\7' "\\0$(printf %o $((number % 256)))" && cat "$page"; } >"corpus/work/seed-$number"
done
printf '\0\2\101\0\0\1[a]: \0\6a\0\7\n# [a] \1\n\n- [b](#\1)' >corpus/work/markdown
printf '\0\3\0\0\0\1<urlset>\0\6<url><loc>https://example.com/\1</loc></url>\0\1</urlset>' >corpus/work/sitemap
printf '\0\4\0\0\0\7https://example.com/\1\n' >corpus/work/lines
printf '\0\1\0\0\0\1<nav><ul>\0\7<li><a href=/\1>a</a>' >corpus/work/menus
