// refuse_call CALL kill|ERRNO PROGRAM...: runs the program in a sandbox that answers one system call so.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static int number_of(const char* call) {
  if (strcmp(call, "seccomp") == 0) return SYS_seccomp;
  if (strcmp(call, "process_vm_readv") == 0) return SYS_process_vm_readv;
  if (strcmp(call, "flock") == 0) return SYS_flock;
  if (strcmp(call, "statx") == 0) return SYS_statx;
  exit(126);
}

int main(int count, char** words) {
  if (count < 4) return 126;
  struct sock_filter rules[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number_of(words[1]), 0, 1),
      BPF_STMT(BPF_RET | BPF_K, strcmp(words[2], "kill") == 0 ? SECCOMP_RET_KILL : SECCOMP_RET_ERRNO | atoi(words[2])),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  struct sock_fprog filter = {4, rules};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0) return 126;
  execvp(words[3], words + 3);
  return 127;
}
