name: Set up CUDA with cukit
description: Installs a CUDA toolkit without root, exports its environment, and keeps it and the compile cache between runs.

inputs:
  cuda:
    description: The CUDA release, such as 13.0. Without it and `host`, cukit.lock or cukit.toml decides.
    default: ""
  host:
    description: The host compiler, such as gcc@13 or msvc@2022.
    default: ""
  components:
    description: Libraries and tools to add, such as cublas,cufft.
    default: ""
  arch:
    description: The GPU architectures to build for, such as sm_80,sm_90.
    default: ""
  target:
    description: The platform of a cross build, such as linux-aarch64.
    default: ""
  source:
    description: Where the toolkit comes from; conda-forge, pypi or nvidia.
    default: ""
  working-directory:
    description: The folder of the project's cukit.toml.
    default: .
  package:
    description: cukit's wheel, or anything else that pip can install it from.
    default: ""
  cache:
    description: Whether to keep cukit, the toolkit and the compile cache between runs.
    default: "true"
  cache-suffix:
    description: Keeps apart the compile caches of a matrix's jobs.
    default: ""

runs:
  using: composite
  steps:
    - name: Choose the folders
      id: program
      shell: bash
      env:
        PACKAGE: ${{ inputs.package }}
      run: |
        {
          echo "CUKIT_HOME=$RUNNER_TEMP/cukit/home"
          echo "CUKIT_CACHE_DIR=$RUNNER_TEMP/cukit/compiles"
          echo "CUKIT_BASE_DIR=${CUKIT_BASE_DIR:-auto}"
        } >>"$GITHUB_ENV"
        if [[ -n $PACKAGE ]] || ! command -v cukit >/dev/null; then
          key=$(bash "$GITHUB_ACTION_PATH/packaging/get-cukit" key)
          echo "key=$key" >>"$GITHUB_OUTPUT"
        fi

    - name: Keep cukit
      if: inputs.cache == 'true' && steps.program.outputs.key != ''
      uses: actions/cache@v5
      with:
        path: ${{ runner.temp }}/cukit/program
        key: cukit-program-${{ runner.os }}-${{ runner.arch }}-${{ steps.program.outputs.key }}

    - name: Install cukit
      if: steps.program.outputs.key != ''
      shell: bash
      env:
        PACKAGE: ${{ inputs.package }}
        ACTION_REPOSITORY: ${{ github.action_repository }}
      run: |
        bash "$GITHUB_ACTION_PATH/packaging/get-cukit" install "$RUNNER_TEMP/cukit/program"
        echo "$RUNNER_TEMP/cukit/program/bin" >>"$GITHUB_PATH"

    - name: Read what is asked for
      id: tools
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        CUDA: ${{ inputs.cuda }}
        HOST: ${{ inputs.host }}
        COMPONENTS: ${{ inputs.components }}
        ARCH: ${{ inputs.arch }}
        TARGET: ${{ inputs.target }}
        SOURCE: ${{ inputs.source }}
      run: |
        options=(--yes ${CUDA:+"--cuda=$CUDA"} ${HOST:+"--host=$HOST"} ${COMPONENTS:+"--with=$COMPONENTS"}
          ${ARCH:+"--arch=$ARCH"} ${TARGET:+"--target=$TARGET"} ${SOURCE:+"--source=$SOURCE"})
        declare -p options >"$RUNNER_TEMP/cukit-options.sh"
        key=$(cukit setup --cache-key "${options[@]}")
        echo "key=$key" >>"$GITHUB_OUTPUT"
        # A named profile overrules the project's files, as these two inputs should.
        if [[ -n $CUDA$HOST ]]; then echo "CUKIT_PROFILE=action" >>"$GITHUB_ENV"; fi

    - name: Keep the toolkit
      if: inputs.cache == 'true'
      uses: actions/cache@v5
      with:
        path: ${{ runner.temp }}/cukit/home
        key: cukit-tools-${{ steps.tools.outputs.key }}

    - name: Keep the compile cache
      if: inputs.cache == 'true'
      uses: actions/cache@v5
      with:
        path: ${{ runner.temp }}/cukit/compiles
        key: cukit-compiles-${{ steps.tools.outputs.key }}-${{ github.job }}-${{ inputs.cache-suffix }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: cukit-compiles-${{ steps.tools.outputs.key }}-${{ github.job }}-${{ inputs.cache-suffix }}-

    - name: Set up
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      run: |
        source "$RUNNER_TEMP/cukit-options.sh"
        cukit setup "${options[@]}"
        cukit cache stats --zero >/dev/null

    - name: Export the environment
      if: runner.os != 'Windows'
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      run: cukit env --format github >>"$GITHUB_ENV"

    # Under Git's bash the exported PATH would begin with Git's folders, whose link.exe is not the linker.
    - name: Export the environment
      if: runner.os == 'Windows'
      shell: pwsh
      working-directory: ${{ inputs.working-directory }}
      run: cukit env --format github | Out-File -Append -Encoding utf8 $env:GITHUB_ENV
