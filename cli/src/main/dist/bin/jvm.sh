# shellcheck shell=sh disable=SC2154 # The script that reads this sets $home.
# What the scripts beside this one share: the JVM, its options and its class archive.

java=${JAVA_HOME:+$JAVA_HOME/bin/}java
if ! found=$(command -v "$java"); then
  echo "error: cannot find $java; install a JDK 17 or later, or set JAVA_HOME to one" >&2
  exit 1
fi
java=$found

exec_java() {
  exec "$java" \
    --add-opens=java.base/java.nio=ALL-UNNAMED \
    --add-exports=java.base/jdk.internal.module=ALL-UNNAMED \
    --enable-native-access=ALL-UNNAMED \
    -Dsun.misc.unsafe.memory.access=allow \
    -Dio.netty.jfr.enabled=false \
    -Dfile.encoding=UTF-8 \
    -Djava.io.tmpdir="${TMPDIR:-/tmp}" \
    -cp "$home/lib/*" "$@"
}

# Sets $archive to the class archive of this JVM and these jars, which may not exist yet, or to nothing if there is no place for one.
find_archive() {
  archive=
  [ "${RUNFOLD_CACHE:-}" != none ] || return 0
  # Another JVM, another place or a changed jar gives another name.
  name=$(TZ=UTC LC_ALL=C ls -lnL "$java" "$home"/lib/*.jar | cksum)
  name=classes-${name%% *}.jsa
  cache=${RUNFOLD_CACHE:-$home/cache}
  if [ -z "${RUNFOLD_CACHE:-}" ] && [ -r "$cache/$name" ]; then
    archive=$cache/$name
    return 0
  fi
  if [ -z "${RUNFOLD_CACHE:-}" ] && ! { [ -O "$home" ] && [ -w "$home" ]; }; then
    cache=${XDG_CACHE_HOME:-${HOME:-/nonexistent}/.cache}/runfold
  fi
  # An archive is code, so none is taken from another user's directory.
  if { [ -d "$cache" ] || (umask 022 && mkdir -p "$cache" 2>/dev/null); } && [ -O "$cache" ]; then
    if [ -w "$cache" ] || [ -f "$cache/$name" ]; then archive=$cache/$name; fi
  fi
}
