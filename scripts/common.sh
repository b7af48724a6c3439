# shellcheck shell=sh
# What the scripts share. Each one reads this from the top of the repository.

venv=${VENV:-.venv}
# shellcheck disable=SC2034 # the scripts use it
case $(uname -s) in
  MINGW* | MSYS*) bin=$venv/Scripts ;; # Git Bash on Windows
  *) bin=$venv/bin ;;
esac

has() {
  command -v "$1" >/dev/null
}

# No script asks for a password: one that would need it goes without.
can_use_apt() {
  has apt-get && { [ "$(id -u)" = 0 ] || sudo -n true 2>/dev/null; }
}
