#include "compiler/driver/command.h"

#include "base/array.h"
#include "base/descriptor.h"
#include "base/file.h"
#include "format/plugin_request.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

typedef ARRAY(char *) word_list;

void command_add_joined(struct command *command, const char *first, const char *second) {
    text_add(&command->text, first);
    text_append(&command->text, second, strlen(second) + 1);
}

void command_add(struct command *command, const char *argument) {
    command_add_joined(command, "", argument);
}

void command_set(struct command *command, const char *name, const char *value) {
    text_printf(&command->variables, "%s=", name);
    text_append(&command->variables, value, strlen(value) + 1);
}

void command_free(struct command *command) {
    text_free(&command->text);
    text_free(&command->variables);
}

static llscope_error *list_words(const struct text *text, word_list *words) {
    TRY(text_check(text));
    for (size_t at = 0; at < text->length; at += strlen(text->bytes + at) + 1)
        TRY(PUSH(*words, text->bytes + at));
    return NULL;
}

llscope_error *command_start(const struct command *command, const struct redirection *redirections,
                             size_t count, pid_t *pid) {
    SCOPED_ARRAY word_list arguments = {0};
    SCOPED_ARRAY word_list environment = {0};
    TRY(list_words(&command->text, &arguments));
    TRY(PUSH(arguments, NULL));
    TRY(list_words(&command->variables, &environment));
    for (char **variable = environ; variable && *variable; variable++)
        if (!starts_with(*variable, PLUGIN_VARIABLE_PREFIX))
            TRY(PUSH(environment, *variable));
    TRY(PUSH(environment, NULL));
    return spawn_tool(arguments.items, environment.items, redirections, count, pid);
}

llscope_error *command_capture(const struct command *command, struct text *messages,
                               int *wait_status) {
    SCOPED_DESCRIPTOR int log = descriptor_set_aside(memfd_create("messages", MFD_CLOEXEC));
    if (log < 0)
        return error_from_errno("cannot make room for a tool's messages");
    const struct redirection redirections[] = {{log, STDOUT_FILENO}, {log, STDERR_FILENO}};
    pid_t pid = 0;
    TRY(command_start(command, redirections, LENGTH(redirections), &pid));
    while (waitpid(pid, wait_status, 0) < 0 && errno == EINTR)
        continue;
    lseek(log, 0, SEEK_SET);
    return file_read_descriptor(log, messages);
}
