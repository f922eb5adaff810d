#!/bin/sh
# Adds tsdesk, where it stands, to this user's application menu and makes it open .tsdesk files.
# `install.sh --remove` takes that back.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
data=${XDG_DATA_HOME:-$HOME/.local/share}
entry=$data/applications/tsdesk.desktop
type=$data/mime/packages/tsdesk-project.xml
icon=$data/icons/hicolor/scalable/apps/tsdesk.svg

if [ "${1:-}" = --remove ]; then
    rm -f "$entry" "$type" "$icon"
    done="tsdesk is no longer in the application menu."
else
    # The Desktop Entry Specification's quoting: escapes within the quotes, then doubled backslashes and percent signs.
    program=$(printf '%s' "$here/tsdesk" | sed 's/["`$\\]/\\&/g; s/\\/\\\\/g; s/%/%%/g')
    mkdir -p "$(dirname "$entry")"
    { grep -v '^Exec=' "$here/_internal/desktop/tsdesk.desktop"; printf 'Exec="%s" %%f\n' "$program"; } > "$entry"
    install -D -m 644 "$here/_internal/desktop/tsdesk-project.xml" "$type"
    install -D -m 644 "$here/_internal/tsdesk/_bundled/resources/icons/tsdesk.svg" "$icon"
    done="tsdesk is in the application menu. Run this again if you move the folder."
fi
if command -v update-mime-database > /dev/null; then update-mime-database "$data/mime"; fi
if command -v update-desktop-database > /dev/null; then update-desktop-database "$data/applications"; fi
echo "$done"
