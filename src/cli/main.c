/* The h5sweep command: a thin shell around the job API. */
#include "base/clock.h"
#include "cli/arguments.h"
#include "cli/console.h"
#include "cli/help.h"
#include "cli/launch.h"
#include "cli/signals.h"
#include "h5sweep/version.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* A file opened later would take a closed stream's number, and with it our messages. Opened the wrong way
 * round, the stand-in fails as the closed stream would. */
static void occupy_standard_streams(void) {
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0)
            open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

/* With room for more open files, a job keeps more of its inputs open between passes. */
static void allow_more_open_files(void) {
    const rlim_t wanted = 65536;
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < wanted) {
        limit.rlim_cur = limit.rlim_max < wanted ? limit.rlim_max : wanted;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

static void print_version(void) {
    char mpi[MPI_MAX_LIBRARY_VERSION_STRING] = "";
    int length;
    MPI_Get_library_version(mpi, &length);
    printf("h5sweep %s\nBack ends: %s\nMPI: %.*s\n", h5sweep_version(), h5sweep_backends(),
           (int)strcspn(mpi, ",\n"), mpi);
}

static void on_message(void *console, h5sweep_message_kind kind, const char *text) {
    hs_console_message(console, kind, text);
}

static void on_progress(void *console, int pass, int passes, double fraction, double bytes_per_second) {
    hs_console_show(console, (hs_console_progress){pass, passes, fraction, bytes_per_second}, hs_seconds(),
                    hs_signals_ask_for_progress());
    /* The results may be about to appear on the same terminal. */
    if (fraction >= 1)
        hs_console_remove_bar(console);
}

static void run_job(h5sweep_job *job, hs_console *console, hs_error *error) {
    h5sweep_job_set_stream(job, stdout);
    h5sweep_job_on_message(job, on_message, console);
    h5sweep_job_on_progress(job, on_progress, console);
    hs_signals_cancel(job);
    h5sweep_status status = h5sweep_job_run(job);
    hs_signals_cancel(NULL);
    hs_console_remove_bar(console);
    if (status != H5SWEEP_OK)
        hs_error_set(error, status, "%s", h5sweep_job_error(job));
}

static void obey(int count, char **words, const hs_launch *launch, hs_console *console,
                 hs_arguments *arguments, hs_error *error) {
    h5sweep_job *job;
    h5sweep_status status = h5sweep_job_create(launch->comm, &job);
    if (status == H5SWEEP_OK)
        hs_arguments_read(count, words, job, arguments, error);
    else
        hs_error_set(error, status, "%s", h5sweep_job_error(job));
    console->is_quiet = arguments->is_quiet;
    if (hs_launch_agree(launch, error)) {
        if (arguments->wish == HS_WANTS_RUN)
            run_job(job, console, error);
        else if (launch->speaks && arguments->wish == HS_WANTS_HELP)
            hs_help_print(stdout, arguments->topic);
        else if (launch->speaks)
            print_version();
    }
    h5sweep_job_destroy(job);
    if (fflush(stdout) != 0 || ferror(stdout))
        hs_error_set(error, H5SWEEP_ERROR_OUTPUT, "cannot write to standard output: %s", strerror(errno));
    hs_launch_agree(launch, error);
}

static void explain(hs_console *console, const hs_error *error, const hs_command *topic) {
    /* A reader such as `head` has all that it wants, and needs no complaint. */
    if (error->status == H5SWEEP_ERROR_OUTPUT && hs_signals_saw_closed_pipe() && ferror(stdout))
        return;
    hs_console_say(console, "error: ", error->message);
    if (error->status == H5SWEEP_ERROR_USAGE)
        fprintf(stderr, "See 'h5sweep %s%s--help'.\n", topic ? topic->name : "", topic ? " " : "");
}

int main(int argc, char **argv) {
    occupy_standard_streams();
    allow_more_open_files();
    /* Each of CUDA's work queues takes time to start and to end. Inflating needs its eight for kernels, but
     * one for copies fills the link. */
    setenv("CUDA_DEVICE_MAX_COPY_CONNECTIONS", "1", 0);
    hs_signals_begin();
    hs_error error = {0};
    hs_arguments arguments = {0};
    hs_launch launch;
    bool is_launched = hs_launch_begin(&launch, &error);
    hs_console console = hs_console_open(stderr, hs_seconds());
    if (is_launched)
        obey(argc - 1, argv + 1, &launch, &console, &arguments, &error);
    if (hs_failed(&error) && launch.speaks)
        explain(&console, &error, arguments.topic);
    hs_launch_end(&launch, error.status);
    if (!hs_failed(&error))
        return EXIT_SUCCESS;
    if (launch.comm == MPI_COMM_NULL)
        hs_signals_pass_on();
    /* HDF5's exit handler crashes over a file that it could not close. */
    _exit(hs_exit_status(error.status));
}
