#include "supervisor/context/options.h"

#include <assert.h>
#include <errno.h>
#include <getopt.h>
#include <string.h>

enum { MAX_OPTIONS = 40, FIRST_CODE = 256 };

/* The option lists in the two forms that getopt_long wants. */
struct parser {
    struct own_option all[MAX_OPTIONS];
    size_t count;
    struct option longs[MAX_OPTIONS + 1];
    size_t long_count;
    char letters[2 * MAX_OPTIONS + 3];
};

static int code_of(const struct parser *parser, size_t index) {
    return parser->all[index].letter ? parser->all[index].letter : FIRST_CODE + (int)index;
}

static void declare(struct parser *parser, const struct own_option *list) {
    for (; list && (list->name || list->letter); list++) {
        assert(parser->count < MAX_OPTIONS);
        parser->all[parser->count] = *list;
        if (list->name) {
            parser->longs[parser->long_count++] =
                (struct option){list->name, list->value ? required_argument : no_argument, NULL,
                                code_of(parser, parser->count)};
        }
        if (list->letter) {
            char *end = strchr(parser->letters, '\0');
            end[0] = list->letter;
            end[1] = list->value ? ':' : '\0';
        }
        parser->count++;
    }
}

static int store(const struct parser *parser, int code, char **argv, struct error *error) {
    for (size_t i = 0; i < parser->count; i++) {
        if (code_of(parser, i) != code) {
            continue;
        }
        if (parser->all[i].value) {
            *parser->all[i].value = optarg;
        } else {
            *parser->all[i].flag = true;
        }
        return 0;
    }
    if (code == ':') {
        return error_set(error, -EINVAL, "option %s needs a value", argv[optind - 1]);
    }
    if (optopt > 0 && optopt < FIRST_CODE) {
        return error_set(error, -EINVAL, "unknown option -%c; see --help", optopt);
    }
    return error_set(error, -EINVAL, "unknown option %s; see --help", argv[optind - 1]);
}

static int choose(const char *value, const char *const *names) {
    for (int i = 0; names[i]; i++) {
        if (strcmp(value, names[i]) == 0) {
            return i;
        }
    }
    return -1;
}

int options_parse(struct options *options, const struct own_option *own, enum operand_order operands,
                  int argc, char **argv, struct error *error) {
    static const char *const ask_names[] = {"auto", "deny", "allow", NULL};
    static const char *const engine_names[] = {"kernel", "preload", NULL};
    const char *ask = ask_names[options->ask];
    const char *engine = engine_names[options->engine];
    const struct own_option shared[] = {
        {"agent", .value = &options->sources.agent},
        {"config", .value = &options->sources.config_file},
        {"trust-project", .flag = &options->sources.trust_project},
        {"project", .value = &options->project},
        {"ask", .value = &ask},
        {"asker", .value = &options->asker},
        {"log", .value = &options->log},
        {"engine", .value = &engine},
        {"no-shortcuts", .flag = &options->no_shortcuts},
        {"help", 'h', .flag = &options->help},
        {0},
    };
    struct parser parser = {0};
    memcpy(parser.letters, operands == OPERANDS_END_OPTIONS ? "+:" : ":", 2);
    declare(&parser, shared);
    declare(&parser, own);

    optind = 0;
    for (int code; (code = getopt_long(argc, argv, parser.letters, parser.longs, NULL)) != -1;) {
        if (store(&parser, code, argv, error) < 0) {
            return -EINVAL;
        }
    }
    int ask_index = choose(ask, ask_names);
    int engine_index = choose(engine, engine_names);
    if (ask_index < 0) {
        return error_set(error, -EINVAL, "--ask takes auto, deny or allow, not \"%s\"", ask);
    }
    if (engine_index < 0) {
        return error_set(error, -EINVAL, "--engine takes kernel or preload, not \"%s\"", engine);
    }
    options->ask = (enum ask_mode)ask_index;
    options->engine = (enum engine)engine_index;
    return optind;
}
