// The first process of an emulated machine. It runs /script, and then turns the machine off.
#include <stdio.h>
#include <sys/mount.h>
#include <sys/reboot.h>
#include <sys/wait.h>
#include <unistd.h>

int main(void) {
    if (mount("proc", "/proc", "proc", 0, NULL) != 0 ||
        mount("dev", "/dev", "devtmpfs", 0, NULL) != 0)
        perror("mount");
    else if (fork() == 0)
        execl("/bin/sh", "sh", "/script", NULL);
    else
        wait(NULL);
    return reboot(RB_POWER_OFF);
}
