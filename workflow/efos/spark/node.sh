#!/bin/sh
# One Spark daemon on one node of a Slurm job, with a scratch folder of its own.
#
#   node.sh COMMAND...   run the daemon until it ends or the standard input closes
#   node.sh              only remove the scratch folder. Slurm calls this as the task's epilog,
#                        which runs even when the task was killed with no chance to clean up.
set -u
scratch=${TMPDIR:-/tmp}
[ -d "$scratch" ] || scratch=/tmp
scratch=$scratch/${EFOS_SCRATCH_NAME:?}-$SLURMD_NODENAME

if [ $# -gt 0 ]; then
    mkdir -m 700 "$scratch" || exit
    echo "Scratch: $scratch"
    (umask 077 && printenv EFOS_PROPERTIES >"$scratch/spark-defaults.conf")
    unset EFOS_PROPERTIES
    for pair in $EFOS_ADDRESSES; do
        [ "${pair%=*}" = "$SLURMD_NODENAME" ] && export SPARK_LOCAL_IP="${pair#*=}"
    done
    export SPARK_CONF_DIR="$scratch" SPARK_LOCAL_DIRS="$scratch" SPARK_WORKER_DIR="$scratch/work"
    export JAVA_TOOL_OPTIONS="${JAVA_TOOL_OPTIONS:-} -XX:-UsePerfData '-Djava.io.tmpdir=$scratch'"

    exec 3<&0
    "$@" 3<&- &
    daemon=$!
    (read -r _ <&3; kill "$daemon") >/dev/null 2>&1 &
    watcher=$!
    wait "$daemon"
    kill "$watcher" 2>/dev/null
    grep -hs -A 8 -e ' ERROR ' -e '^Error' "$scratch"/work/*/*/stderr | grep -v 'SIGNAL TERM' | tail -n 60
fi
rm -rf -- "$scratch"
