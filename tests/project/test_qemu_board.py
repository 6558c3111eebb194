"""What other tests rely on in the QEMU board."""


def test_board_is_small_and_real(qemu_board):
    facts = qemu_board.sh(
        """set -e
        nproc
        mount -t tracefs nodev /sys/kernel/tracing
        ls /sys/kernel/tracing/events/sched/sched_switch/enable
        umount /sys/kernel/tracing
        mount -t tmpfs -o size=64k tmpfs /mnt
        head -c 100000 /dev/zero >/mnt/large || echo full
        umount /mnt
        command -v scp sftp-server bash || echo bare"""
    )
    event = "/sys/kernel/tracing/events/sched/sched_switch/enable"
    assert facts.split() == ["2", event, "full", "bare"]
