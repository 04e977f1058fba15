/* Opens files in bursts, so that it is tethered, and counts each time that this shows: bursts CHECK ROUNDS */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *self;
static int usual;

static void burst(void) {
    for (int i = 0; i < 30; i++) {
        close(open(self, O_RDONLY | O_CLOEXEC));
    }
}

static int count_cpus(void) {
    cpu_set_t cpus;
    return sched_getaffinity(0, sizeof cpus, &cpus) < 0 ? -errno : CPU_COUNT(&cpus);
}

static bool asking_shows_all(void) {
    return count_cpus() == usual;
}

static bool status_shows_all(void) {
    char text[8192] = "";
    int fd = open("/proc/self/status", O_RDONLY | O_CLOEXEC);
    const char *list = read(fd, text, sizeof text - 1) > 0 ? strstr(text, "Cpus_allowed_list:") : NULL;
    close(fd);
    return list && list[strcspn(list, ",-\n")] != '\n';
}

static bool child_has_all(void) {
    int status = -1;
    if (fork() == 0) {
        _exit(!asking_shows_all());
    }
    return wait(&status) > 0 && status == 0;
}

static void *answer(void *ret_answer) {
    *(bool *)ret_answer = asking_shows_all();
    return NULL;
}

static bool thread_has_all(void) {
    bool has_all = false;
    pthread_t thread;
    return pthread_create(&thread, NULL, answer, &has_all) == 0 && pthread_join(thread, NULL) == 0 && has_all;
}

static void *become_asker(void *unused) {
    char count[16];
    snprintf(count, sizeof count, "%d", usual);
    burst();
    execl(self, self, "has", count, NULL);
    return unused;
}

/* Such a thread takes over the id of the first. */
static bool program_from_thread_has_all(void) {
    int status = -1;
    if (fork() == 0) {
        pthread_t thread;
        _exit(pthread_create(&thread, NULL, become_asker, NULL) || pthread_join(thread, NULL) || 1);
    }
    return wait(&status) > 0 && status == 0;
}

static bool own_choice_stays(void) {
    cpu_set_t chosen;
    CPU_ZERO(&chosen);
    CPU_SET((size_t)sched_getcpu(), &chosen);
    int status = -1;
    if (fork() == 0) {
        burst();
        sched_setaffinity(0, sizeof chosen, &chosen);
        burst();
        usleep(10000);
        _exit(count_cpus() != 1);
    }
    return wait(&status) > 0 && status == 0;
}

static void ignore(int number) {
    (void)number;
}

static bool signals_fail_nothing(void) {
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = ignore}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    bool all = true;
    for (int i = 0; i < 100; i++) {
        all &= asking_shows_all();
    }
    return all;
}

static void *rest(void *unused) {
    pause();
    return unused;
}

/* These make no trapped call, so only a look from outside can tell where they may run. */
static bool leave_idlers(void) {
    pthread_t thread;
    pid_t child = fork();
    if (child == 0) {
        rest(NULL);
    }
    return child > 0 && pthread_create(&thread, NULL, rest, NULL) == 0;
}

/* Each exec starts a tether, however slow the machine is. */
static bool start_again(void) {
    return execl(self, self, "again", "0", NULL) == 0;
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        bool (*passes)(void);
    } checks[] = {{"ask", asking_shows_all},
                  {"status", status_shows_all},
                  {"child", child_has_all},
                  {"thread", thread_has_all},
                  {"exec", program_from_thread_has_all},
                  {"choice", own_choice_stays},
                  {"signals", signals_fail_nothing},
                  {"idlers", leave_idlers},
                  {"forever", start_again}};
    if (argc != 3) {
        return 2;
    }
    long number = strtol(argv[2], NULL, 10);
    self = argv[0];
    if (strcmp(argv[1], "again") == 0) {
        burst();
        return !start_again();
    }
    usual = count_cpus();
    if (strcmp(argv[1], "has") == 0) {
        return usual != number;
    }
    for (size_t i = 0; i < sizeof checks / sizeof *checks; i++) {
        if (strcmp(argv[1], checks[i].name) == 0) {
            printf("%d\n", getpid());
            fflush(stdout);
            int failures = 0;
            while (number-- > 0) {
                burst();
                failures += !checks[i].passes();
            }
            printf("%d failures\n", failures);
            fflush(stdout);
            while (read(STDIN_FILENO, (char[1]){0}, 1) != 0) {
            }
            return 0;
        }
    }
    return 2;
}
