/*
 * Compiles a file of this folder in, as a string. cli.mk lists the files, since the compiler cannot see them.
 */
#ifndef GPUTRACE_CLI_EMBED_H
#define GPUTRACE_CLI_EMBED_H

#define EMBED(name, file)                                                                                    \
	__asm__(".pushsection .rodata\n" #name ": .incbin \"src/cli/" file "\"\n.byte 0\n.popsection");          \
	extern const char(name)[] __attribute__((visibility("hidden")))

#endif
