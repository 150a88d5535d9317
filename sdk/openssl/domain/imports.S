/* SPDX-License-Identifier: Apache-2.0 */
/*
 * The imports of libcrypto that the monitor doesn't offer. They serve files, sockets, terminals,
 * modules and configuration, which nothing in this domain asks for, so a call ends the process.
 */
.macro ABSENT names:vararg
.irp name, \names
    .globl \name
    .type \name, @function
\name:
.endr
.endm

    .text
    ABSENT __ctype_b_loc, __ctype_tolower_loc, __isoc99_sscanf, __strcat_chk, strtol, strtoul
    ABSENT __xpg_strerror_r, gmtime_r, getauxval, sysconf, uname, syscall, sleep, usleep
    ABSENT __fprintf_chk, __vfprintf_chk, clearerr, fclose, fdopen, feof, ferror, fflush, fgets
    ABSENT fileno, fopen, fopen64, fputc, fputs, fread, fseek, ftell, fwrite, perror, setbuf
    ABSENT __syslog_chk, openlog, closelog, chmod, lstat, opendir, readdir, closedir
    ABSENT __fdelt_chk, accept, bind, listen, select, shutdown, getsockname, getsockopt, setsockopt
    ABSENT recvfrom, recvmsg, sendmsg, sendto, ioctl, tcgetattr, tcsetattr, sigaction, signal
    ABSENT freeaddrinfo, gai_strerror, getaddrinfo, gethostbyname, getnameinfo
    ABSENT _longjmp, _setjmp, getcontext, makecontext, setcontext
    ABSENT dladdr, dlclose, dlerror, dlopen, dlsym
    ABSENT madvise, mlock, mmap, mprotect, munmap, shmat, shmdt, shmget
    jmp abort@PLT

    .section .rodata
    .balign 8
    .globl stdin, stderr
    .type stdin, @object
    .type stderr, @object
    .size stdin, 8
    .size stderr, 8
stdin:
stderr:
    .quad 0

    .section .note.GNU-stack, "", @progbits
