"""Seeded shell texts that cover the grammar. Their programs are named p1, p2, ... and exist nowhere."""

import random

WORDS = [
    "a", "-x", "'a b'", '"a b"', "a\\ b", "$x", "${x}", '"$x"', "${x:-d}", "${#x}", "$'a\\'b'", "a#b", "{a,b}", "{}",
    "a=b", "if", "done", "}", "'$(no)'", '"\\$(no)"', "\\`no\\`", "$((1 + 2))", "$[1]", "a\\\nb", "'\"'", '")"', "\\)",
    "${x:-'}'}", '"${x:-"}"}"', "a[1]", "$", "é", '"a\nb"', "$#", "${x/#a/;}", "esac", "2",
]
HOSTS = [
    "$(@L)", "$( @L )", '"$(@L)"', "`@S`", '"`@S`"', "<(@L)", "${y:-$(@L)}", '"${y:-$(@L)}"', "$(( $(@L) + 1 ))",
    "\"${y:-'$(@S)'}\"", "$((@S) )", "$((@S); (@S))", "a$(@L)b", "$\\\n(@L)", "${y:-`@S`}", "${z[$(@S)0]}", "$(@L\n)",
    "$(# )\n@L)", "`@S \\`@S\\``", "${y:-<(@S)}", "$[ $(@S) 1 ]",
]
REDIRECTS = [">/dev/null", "2>&1", "</dev/null", "&>/dev/null", ">&2", "<<<@W", "3<>/dev/null", "4>&-", "2> /dev/null"]
COMMANDS = [
    "( @L )", "(@L)", "{ @L; }", "{ @L\n}", "if @L; then @L; fi", "if ! @S; then @L; elif @L; then @L; else @L; fi",
    "while ! { @L; :; }; do @L; done", "until @L; :\ndo @L\ndone", "for i in @W @W; do @L; done", "for i in @W\n{ @L; }",
    "for ((i = 0; i < 1; i++)); do @L; done", "case @W in (*) @L;; esac", "case a in b|@W) @L;& a) @L;;& *) @L\nesac",
    "case a\nin\na) ;; esac", "[[ -n @W && ( @W == @W || ! @W ) ]]", "[[ @W =~ ^(a|b c)$ ]]", "[[ a < b ]]", "(( 1 + $(@S) 1 ))",
    "((@S) )", "x=@W", "z=(@W\n[1]=@W # )\n)", "z[1 + 1]=@W", "declare -a z=(@W)", "export x=@W", "x=@W @S", "{ @L; } @R",
    "{ f@N() { @L; }; f@M; }", "{ function f@N { @L; }; f@M; }", "{ f@N () (@L); f@M; }", "eval '@S'", "command @S",
    "{ @S <<E\n$(@S) 'a\n E\nE\n}", "{ @S <<'E' && @S\n$(no\nE\n}", "{ @S <<-E <<F\n\t`@S`\n\tE\nF\n}",
    "{ @S <<E\na\\\nE\nE\n}", "{ @S # c; no\n}", "{ ! @S; }", "{ time @C; }", "{ !(@S); }", "{ @S & wait; }",
]
LISTS = ["@C; @C", "@C && @C", "@C || @C", "@C | @C", "@C |& @C", "@C\n@C", "@C &&\n@C", "@C |\n\n@C", "@C \\\n&& @C"]
NOISE = [*";&|()<>{}'\"`\\\n #$![]=", "\\\n", "((", "))", "<<", "$(", "${", ";;", " do ", " fi ", " in ", " ]] "]


class Sampler:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.count = 0
        self.functions = []

    def text(self):
        return self.fill("@L", 0)

    def damaged(self):
        """A text with a few characters added or removed, which may or may not parse."""
        text = self.text()
        for _ in range(self.random.randint(1, 2)):
            at = self.random.randint(0, len(text))
            text = text[:at] + self.random.choice(["", self.random.choice(NOISE)]) + text[at + self.random.randint(0, 2):]
        return text

    def fill(self, template, depth):
        first, *parts = template.split("@")
        return first + "".join(self.part(part[0], depth + 1) + part[1:] for part in parts)

    def part(self, kind, depth):
        pick = self.random.choice
        nests = self.random.random() < 2.2 / (depth + 2)
        self.count += 1
        if kind == "N":
            self.functions.append(self.count)
            return str(self.count)
        if kind == "M":
            return str(self.functions.pop())
        templates = {
            "S": f"p{self.count}",
            "L": pick(LISTS) if nests else "@C",
            "C": pick(COMMANDS) if nests else pick(["@S", "@S @W", "@S @W @R @W", "@R @S @W"]),
            "W": pick(HOSTS if nests else WORDS),
            "R": pick(REDIRECTS),
        }
        return self.fill(templates[kind], depth)
