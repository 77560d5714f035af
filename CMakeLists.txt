cmake_minimum_required(VERSION 3.20)
project(valent LANGUAGES CXX)

option(VALENT_WERROR "Treat warnings as errors" OFF)
set(VALENT_SANITIZE "" CACHE STRING "Sanitizers, as -fsanitize takes them")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
include_directories(cpp)
# Without contraction a kernel rounds the same way in every tile shape, which keeps results
# independent of the batch.
add_compile_options(-Wall -Wextra -Wshadow -ffp-contract=off -fno-math-errno
                    $<$<BOOL:${VALENT_WERROR}>:-Werror>)

if(VALENT_SANITIZE)
  add_compile_options(-fsanitize=${VALENT_SANITIZE} -fno-sanitize-recover=all -O1 -g1)
  add_link_options(-fsanitize=${VALENT_SANITIZE})
endif()

find_package(Threads REQUIRED)
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)

file(GLOB core_sources CONFIGURE_DEPENDS cpp/text/*.cpp cpp/lexicon/*.cpp cpp/features/*.cpp
     cpp/vader/*.cpp cpp/tagger/*.cpp cpp/wordpiece/*.cpp cpp/encoder/*.cpp cpp/scoring/*.cpp
     cpp/runtime/*.cpp cpp/kernels/portable.cpp)
add_library(core STATIC ${core_sources})
target_link_libraries(core PUBLIC Threads::Threads)

# Only these objects use more than the baseline instructions; runtime/isa.cpp picks among them.
function(add_kernels isa)
  add_library(${isa} OBJECT cpp/kernels/vector.cpp)
  target_compile_definitions(${isa} PRIVATE VALENT_ISA=${isa})
  target_compile_options(${isa} PRIVATE -mavx2 -mfma ${ARGN})
  target_sources(core PRIVATE $<TARGET_OBJECTS:${isa}>)
endfunction()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  target_compile_definitions(core PRIVATE VALENT_X86)
  add_kernels(avx2)
  add_kernels(avx_vnni -mavxvnni)
  add_kernels(avx512_vnni -mavx512f -mavx512bw -mavx512dq -mavx512vl -mavx512vnni -mbmi2)
endif()

file(GLOB binding_sources CONFIGURE_DEPENDS cpp/bindings/*.cpp)
pybind11_add_module(_core NO_EXTRAS ${binding_sources})
target_link_libraries(_core PRIVATE core)

install(TARGETS _core DESTINATION valent)
install(DIRECTORY models/ DESTINATION valent/bundled
        PATTERN "recipes" EXCLUDE PATTERN "model_labelled" EXCLUDE PATTERN "*.toml" EXCLUDE)
