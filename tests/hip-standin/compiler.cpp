// hiprtc, NVRTC and the list of architectures. Both compilers take the source's AMD dialect.

#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <unistd.h>

#include "standin.h"

namespace {

namespace fs = std::filesystem;

constexpr int COMPILATION_FAILED = 6;
const char *const AMD_ARCHITECTURES[] = {"amdgcn-amd-amdhsa--gfx90a", "amdgcn-amd-amdhsa--gfx1100"};
const int NVIDIA_ARCHITECTURES[] = {75, 80, 90};

struct Program {
    std::string source, log, code;
};

// The folder that this library and `device.h` are in.
fs::path home() {
    Dl_info info;
    dladdr(&AMD_ARCHITECTURES, &info);
    return fs::path(info.dli_fname).parent_path();
}

// A function through which the stand-in finds the kernel and its launch bounds.
std::string description(const std::string &source) {
    const std::string marker = "__global__ void ";
    std::istringstream words(source.substr(source.rfind(marker) + marker.size()));
    // The bounds are `__launch_bounds__`, or a macro around it.
    std::string bounds, threads, name;
    std::getline(words, bounds, '(');
    std::getline(words, threads, ')');
    std::getline(words >> std::ws, name, '(');
    return "extern \"C\" Kernel describe_" + name + "() { return Entry<" + name + ">::describe(" +
           threads + "); }\n";
}

// A wavefront's flag is static memory on NVIDIA too, so a launch does not ask for it. This keeps
// it out of the section whose size a launch is held to.
std::string with_static_flag(std::string source) {
    const std::string flag = "__shared__ bool ";
    const size_t start = source.find(flag);
    return start == std::string::npos ? source : source.replace(start, flag.size(), "static bool ");
}

// Builds a shared library, unless one of this source is there already. The code object is two
// lines: the architecture and the library's path.
int compile(Program &program, const std::string &architecture) {
    const size_t hash = std::hash<std::string>()(program.source);
    const fs::path library = home() / (std::to_string(hash) + ".so");
    program.code = architecture + "\n" + library.string() + "\n";
    if (fs::exists(library)) return SUCCESS;

    const std::string stem = "kernel" + std::to_string(gettid());
    const fs::path source = home() / (stem + ".cpp"), log = home() / (stem + ".log");
    std::ofstream(source) << with_static_flag(program.source) << description(program.source);
    std::ostringstream command;
    command << "cd " << home() << " && g++ -std=c++17 -w -fPIC -shared -include device.h " << stem
            << ".cpp -o " << stem << ".so -L. -lstandin 2>" << stem << ".log";
    const bool built = system(command.str().c_str()) == 0;
    std::getline(std::ifstream(log), program.log, '\0');
    fs::remove(source);
    fs::remove(log);
    if (!built) return COMPILATION_FAILED;
    fs::rename(home() / (stem + ".so"), library);
    return SUCCESS;
}

// The compiler runs outside the library's lock, so that compilations can overlap.
int compile_for(const char *name, const std::string &flag, Program *program, int count,
                const char **options) {
    if (const int status = call(name, [] { return SUCCESS; })) return status;
    for (int index = 0; index < count; index++) {
        const std::string option = options[index];
        if (option.rfind(flag, 0) == 0) return compile(*program, option.substr(flag.size()));
    }
    return violation("no architecture was given");
}

int get_size(const char *name, const std::string &text, size_t *size) {
    return call(name, [&] { return *size = text.size() + 1, SUCCESS; });
}

int get_text(const char *name, const std::string &text, char *to) {
    return call(name, [&] { return strcpy(to, text.c_str()), SUCCESS; });
}

} // namespace

#define COMPILER(prefix, Code, architecture_flag)                                                  \
    EXPORT int prefix##CreateProgram(Program **program, const char *source, const char *, int,     \
                                     const char **, const char **) {                               \
        return call(__func__, [&] {                                                                \
            count_resource(1);                                                                     \
            return *program = new Program{source, "", ""}, SUCCESS;                                \
        });                                                                                        \
    }                                                                                              \
    EXPORT int prefix##DestroyProgram(Program **program) {                                         \
        count_resource(-1);                                                                        \
        return release_call(__func__, [&] { return delete *program, SUCCESS; });                   \
    }                                                                                              \
    EXPORT int prefix##CompileProgram(Program *program, int count, const char **options) {         \
        return compile_for(__func__, architecture_flag, program, count, options);                  \
    }                                                                                              \
    EXPORT int prefix##Get##Code##Size(Program *program, size_t *size) {                           \
        return get_size(__func__, program->code, size);                                            \
    }                                                                                              \
    EXPORT int prefix##Get##Code(Program *program, char *code) {                                   \
        return get_text(__func__, program->code, code);                                            \
    }                                                                                              \
    EXPORT int prefix##GetProgramLogSize(Program *program, size_t *size) {                         \
        return get_size(__func__, program->log, size);                                             \
    }                                                                                              \
    EXPORT int prefix##GetProgramLog(Program *program, char *log) {                                \
        return get_text(__func__, program->log, log);                                              \
    }                                                                                              \
    EXPORT const char *prefix##GetErrorString(int) { return "an error of the stand-in"; }

COMPILER(hiprtc, Code, "--offload-arch=")
COMPILER(nvrtc, CUBIN, "--gpu-architecture=")

EXPORT int amd_comgr_get_isa_count(size_t *count) {
    return call(__func__, [&] { return *count = std::size(AMD_ARCHITECTURES), SUCCESS; });
}

EXPORT int amd_comgr_get_isa_name(size_t index, const char **name) {
    return call(__func__, [&] { return *name = AMD_ARCHITECTURES[index], SUCCESS; });
}

EXPORT int nvrtcVersion(int *major, int *minor) {
    return call(__func__, [&] { return *major = 13, *minor = 0, SUCCESS; });
}

EXPORT int nvrtcGetNumSupportedArchs(int *count) {
    return call(__func__, [&] { return *count = std::size(NVIDIA_ARCHITECTURES), SUCCESS; });
}

EXPORT int nvrtcGetSupportedArchs(int *list) {
    return call(__func__, [&] {
        return memcpy(list, NVIDIA_ARCHITECTURES, sizeof NVIDIA_ARCHITECTURES), SUCCESS;
    });
}
