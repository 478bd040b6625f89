#include "syntax/syntax.h"

#include "base/values.h"

#include <stdio.h>
#include <string.h>

enum { LONGEST_NAME = 24 };

static int folded(char c) {
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c == '_' ? '-' : c;
}

/* Insertions, deletions, changes and swaps of neighbours. */
static int64_t edits(const char *a, int a_length, const char *b, int b_length) {
    int64_t cost[LONGEST_NAME + 1][LONGEST_NAME + 1] = {{0}};
    for (int i = 0; i <= a_length; i++)
        for (int j = 0; j <= b_length; j++) {
            int64_t best = i + j;
            if (i > 0 && j > 0)
                best = hs_min(hs_min(cost[i - 1][j], cost[i][j - 1]) + 1,
                              cost[i - 1][j - 1] + (folded(a[i - 1]) != b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = hs_min(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    return cost[a_length][b_length];
}

/* Finds the known name that is nearest to a word, as the names are offered one by one. */
typedef struct {
    const char *word, *nearest;
    int64_t fewest_edits;
} guess;

static guess begin_guess(const char *word) {
    size_t length = strnlen(word, LONGEST_NAME);
    return (guess){word, NULL, 2 + (length > 5) + (length > 10)};
}

static bool is_listed(const char *word, const char *list) {
    for (size_t length = 0; list && *list; list += length + (list[length] == ' ')) {
        length = strcspn(list, " ");
        if (length == strlen(word) && strncmp(word, list, length) == 0)
            return true;
    }
    return false;
}

static void offer(guess *so_far, const char *name, const char *synonyms) {
    int length = (int)strnlen(so_far->word, LONGEST_NAME), name_length = (int)strnlen(name, LONGEST_NAME);
    size_t shorter = (size_t)hs_min(length, name_length);
    int64_t needed = is_listed(so_far->word, synonyms) ? -1 : edits(so_far->word, length, name, name_length);
    if (shorter >= 3 && strncmp(so_far->word, name, shorter) == 0)
        needed = hs_min(needed, 1);
    if (needed < so_far->fewest_edits)
        *so_far = (guess){so_far->word, name, needed};
}

static void refuse(const guess *made, const char *what, const char *dashes, hs_error *error) {
    if (error && made->nearest)
        hs_error_set(error, H5SWEEP_ERROR_USAGE, "there is no %s '%s%.200s'; did you mean '%s%s'?", what,
                     dashes, made->word, dashes, made->nearest);
    else if (error)
        hs_error_set(error, H5SWEEP_ERROR_USAGE, "there is no %s '%s%.200s'", what, dashes, made->word);
}

const hs_command *hs_find_command(hs_command_list commands, const char *name, hs_error *error) {
    guess meant = begin_guess(name);
    for (; *commands; commands++) {
        if (strcmp(name, (*commands)->name) == 0)
            return *commands;
        if (error)
            offer(&meant, (*commands)->name, (*commands)->synonyms);
    }
    refuse(&meant, "step or command", "", error);
    return NULL;
}

int hs_own_option(const hs_command *command, const char *name) {
    for (int i = 0; command->options[i]; i++)
        if (strcmp(name, command->options[i]->name) == 0)
            return i;
    return -1;
}

static const hs_option *find_among_own(const hs_command *command, guess *meant) {
    for (const hs_option *const *option = command->options; *option; option++) {
        if (strcmp(meant->word, (*option)->name) == 0)
            return *option;
        offer(meant, (*option)->name, (*option)->synonyms);
    }
    return NULL;
}

const hs_option *hs_find_option(hs_command_list commands, const hs_command *preferred, const char *name,
                                hs_error *error) {
    guess meant = begin_guess(name);
    const hs_option *found = preferred ? find_among_own(preferred, &meant) : NULL;
    for (; *commands && !found; commands++)
        found = find_among_own(*commands, &meant);
    for (const hs_option *option = hs_options; option < hs_options + HS_OPTIONS && !found; option++) {
        found = strcmp(name, option->name) == 0 ? option : NULL;
        offer(&meant, option->name, option->synonyms);
    }
    if (!found)
        refuse(&meant, "option", "--", error);
    return found;
}

const hs_option *hs_find_letter(char letter) {
    for (int i = 0; i < HS_OPTIONS; i++)
        if (letter && hs_options[i].letter == letter)
            return &hs_options[i];
    return NULL;
}

const hs_setting *hs_setting_of(const hs_step *step, const hs_option *option) {
    static const hs_setting not_given;
    for (int i = 0; step->command->options[i]; i++)
        if (step->command->options[i] == option)
            return &step->settings[i];
    return &not_given;
}

bool hs_accepts(const hs_command *command, const hs_option *option) {
    return option->commands ? hs_is_among(command, option->commands)
                            : hs_own_option(command, option->name) >= 0;
}

hs_command_names hs_name_commands(hs_command_list commands, const hs_option *option) {
    hs_command_names names = {""};
    int left = 0;
    for (hs_command_list each = commands; *each; each++)
        left += !option || hs_accepts(*each, option);
    for (size_t used = 0; *commands; commands++, used = strlen(names.text))
        if (!option || hs_accepts(*commands, option)) {
            left--;
            snprintf(names.text + used, sizeof names.text - used, "%s%s", (*commands)->name,
                     left > 1 ? ", "
                     : left   ? " and "
                              : "");
        }
    return names;
}
