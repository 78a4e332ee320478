#!/bin/sh
# Copies the libraries that the pages load from node_modules. Run it after changing their versions in package.json.
# The one edit names preact by its path, since the content security policy allows no import map.
set -eu
cp node_modules/preact/dist/preact.mjs third_party/preact.js
sed 's|from"preact"|from"./preact.js"|' node_modules/preact/hooks/dist/hooks.mjs >third_party/hooks.js
cp node_modules/preact/LICENSE third_party/preact.LICENSE
cp node_modules/htm/dist/htm.mjs third_party/htm.js
cp node_modules/htm/LICENSE third_party/htm.LICENSE
